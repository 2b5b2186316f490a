import { once } from 'node:events';
import { quote } from 'shlex';
import { openSession, type Session } from '../../app/session.js';
import { Home } from '../../config/home.js';
import { isSetting } from '../../config/invalid.js';
import { newMnemonic } from '../../custody/secret.js';
import { addAccount } from '../../engine/admin/accounts.js';
import { openMarket, TOKEN } from '../../features/swap/sandbox/market.js';
import { type AccountView, accountView } from '../../features/wallet/tools/accounts.js';
import type { Cli } from '../../tools/commands/cli.js';
import { EXIT } from '../../tools/commands/exit.js';
import { CHAIN, type Sandbox, withSandbox } from './sandbox.js';

const COINS = 100n;
const TOKENS = 10_000n;

async function announce(
  { terminal, env }: Cli,
  { anvil, server }: Sandbox,
  account: AccountView,
): Promise<void> {
  const configuration = { mcpServers: { waybill: server } };
  // The user's own would outrank the sandbox's home, or turn real chains on in it.
  const others = Object.keys(env).filter((name) => isSetting(name) && !(name in server.env));
  const exports = Object.entries(server.env).map(([name, value]) => `${name}=${quote(value)}`);
  const unset = others.length > 0 ? `; unset ${others.map(quote).join(' ')}` : '';
  terminal.err([
    `A development chain (${CHAIN}) is running at ${anvil.url}.`,
    `Account ${account.accountId} holds ${COINS} ETH and ${TOKENS} ${TOKEN.name}, a practice token, at ${account.addresses.evm}.`,
    `Swaps go to Waybill's own toy market, and not to Paraswap. There 1 ETH is always ${TOKEN.perCoin} ${TOKEN.name}.`,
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
    `export ${exports.join(' ')}${unset}`,
    '',
    'Ctrl-C stops the chain and deletes the account.',
  ]);
}

export function runDev(cli: Cli): Promise<number> {
  const { terminal, actor, interrupted } = cli;
  return withSandbox(async (sandbox) => {
    const market = await openMarket(sandbox);
    const home = new Home(sandbox.server.env, (message) => terminal.err([message]));
    let session: Session | undefined;
    try {
      session = await openSession(home, actor, 'adopt', { watch: true });
      const details = { label: 'dev', origin: 'created', shared: false } as const;
      const account = accountView(await addAccount(session.engine, actor, newMnemonic(), details));
      await sandbox.fund(account.addresses.evm ?? '', COINS);
      await market.mint(account.addresses.evm ?? '', TOKENS);
      await announce(cli, sandbox, account);
      if (!interrupted.aborted) await once(interrupted, 'abort');
      return EXIT.done;
    } finally {
      await session?.close();
      market.close();
    }
  });
}
