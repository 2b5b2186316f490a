import { once } from 'node:events';
import { quote } from 'shlex';
import { FEATURES, isSetting, newHome } from '../../app/product.js';
import { openSession } from '../../app/session.js';
import { DEFAULT_TOOLSETS } from '../../app/toolsets.js';
import { newMnemonic } from '../../custody/secret.js';
import { addAccount } from '../../engine/index.js';
import { type AccountView, accountView } from '../../queries/accounts-view.js';
import type { Cli } from '../../tools/commands/cli.js';
import { EXIT } from '../../tools/commands/exit.js';
import { CHAIN, type Sandbox, type SandboxExtra, withSandbox } from '../../tools/sandbox.js';
import type { Session } from '../../tools/session.js';

const COINS = 100n;

async function announce(
  { terminal, env }: Cli,
  sandbox: Sandbox,
  account: AccountView,
  extras: SandboxExtra[],
) {
  const { anvil } = sandbox;
  const said = await Promise.all(extras.map(({ equip }) => equip(account.addresses.evm ?? '')));
  const toolsets = [
    ...DEFAULT_TOOLSETS,
    'payouts',
    'incoming',
    'contracts',
    ...extras.flatMap(({ toolsets = [] }) => toolsets),
  ];
  const server = { ...sandbox.server, args: [...sandbox.server.args, '--tools', toolsets.join()] };
  const variables = Object.assign(
    {},
    server.env,
    { ANVIL_URL: anvil.url },
    ...extras.map(({ exports }) => exports),
  );
  const configuration = { mcpServers: { waybill: server } };
  // The user's own variables must be unset: they would override the sandbox's home, or turn on real chains in it.
  const others = Object.keys(env).filter((name) => isSetting(name) && !(name in server.env));
  const exports = Object.entries<string>(variables).map(([name, value]) => `${name}=${quote(value)}`);
  const unset = others.length > 0 ? `; unset ${others.map(quote).join(' ')}` : '';
  terminal.err([
    `A development chain (${CHAIN}) is running at ${anvil.url}.`,
    `Account ${account.accountId} holds ${COINS} ETH at ${account.addresses.evm}.`,
    ...said.flat(),
    'Give your MCP client this configuration, and ask your agent to pay someone:',
    '',
  ]);
  await terminal.out(
    terminal.json
      ? [JSON.stringify({ ...configuration, chain: CHAIN, rpcUrl: anvil.url, account, variables })]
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
    const extras = await Promise.all(FEATURES.flatMap((feature) => feature.sandbox?.(sandbox) ?? []));
    const home = newHome(sandbox.server.env, (message) => terminal.err([message]));
    let session: Session | undefined;
    try {
      session = await openSession(home, actor, 'adopt', { watch: true });
      const details = { label: 'dev', origin: 'created', shared: false } as const;
      const account = accountView(await addAccount(session.engine, actor, newMnemonic(), details));
      await sandbox.fund(account.addresses.evm ?? '', COINS);
      await announce(cli, sandbox, account, extras);
      if (!interrupted.aborted) await once(interrupted, 'abort');
      return EXIT.done;
    } finally {
      await session?.close();
      for (const extra of extras) extra.close();
    }
  });
}
