import { once } from 'node:events';
import { quote } from 'shlex';
import { newMnemonic } from '../../custody/secret.js';
import { addAccount } from '../../engine/accounts.js';
import { Home } from '../../home.js';
import { accountView } from '../../operations/accounts.js';
import type { Cli } from '../cli.js';
import { EXIT } from '../exit.js';
import { CHAIN, withSandbox } from './sandbox.js';

const COINS = 100n;

export function runDev({ terminal, actor, interrupted }: Cli): Promise<number> {
  return withSandbox(async ({ anvil, server, fund }) => {
    const session = await new Home(server.env, (message) => terminal.err([message])).open(actor, 'adopt', {
      watch: true,
    });
    try {
      const account = accountView(
        await addAccount(session.engine, actor, newMnemonic(), {
          label: 'dev',
          origin: 'created',
          shared: false,
        }),
      );
      await fund(account.addresses.evm ?? '', COINS);
      const configuration = { mcpServers: { waybill: server } };
      terminal.err([
        `A development chain (${CHAIN}) is running at ${anvil.url}.`,
        `Account ${account.accountId} holds ${COINS} ETH at ${account.addresses.evm}.`,
        'Give your MCP client this configuration, and ask your agent to pay someone:',
        '',
      ]);
      await terminal.out(
        terminal.json
          ? [JSON.stringify({ ...configuration, chain: CHAIN, rpcUrl: anvil.url, account })]
          : JSON.stringify(configuration, null, 2).split('\n'),
      );
      terminal.err([
        '',
        'To use it from another terminal, with commands such as `waybill balance`:',
        '',
        `export ${Object.entries(server.env)
          .map(([name, value]) => `${name}=${quote(value)}`)
          .join(' ')}`,
        '',
        'Ctrl-C stops the chain and deletes the account.',
      ]);
      if (!interrupted.aborted) await once(interrupted, 'abort');
      return EXIT.done;
    } finally {
      await session.close();
    }
  });
}
