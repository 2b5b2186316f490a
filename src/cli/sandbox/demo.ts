import { dirname } from 'node:path';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { newHome } from '../../app/product.js';
import { formatAmount } from '../../core/amounts.js';
import { invariant } from '../../core/errors.js';
import { counted } from '../../core/text.js';
import { VERSION } from '../../core/version.js';
import type { AccountView } from '../../queries/accounts-view.js';
import { inspectJournal } from '../../queries/inspection.js';
import { replayRequest } from '../../queries/story.js';
import type { TransactionView } from '../../queries/transaction-view.js';
import type { Cli } from '../../tools/commands/cli.js';
import type { Result } from '../../tools/commands/command.js';
import { EXIT } from '../../tools/commands/exit.js';
import { table } from '../../tools/commands/render.js';
import { CHAIN, type Sandbox, withSandbox } from '../../tools/sandbox.js';
import { startTripwire } from './tripwire.js';

const PAYMENT = {
  type: 'transfer',
  asset: 'native',
  to: '0xd8dA6BF26964aF9D7eEd9e03E53415D37aA96045',
  amount: '0.25',
};
const KEY = 'invoice-17';

async function connect({ server }: Sandbox) {
  const env = { ...server.env, HOME: dirname(server.env.WAYBILL_HOME ?? '') };
  const transport = new StdioClientTransport({ ...server, env });
  const client = new Client({ name: 'demo-agent', version: VERSION });
  await client.connect(transport);
  const { pid } = transport;
  invariant(pid, 'the server is running');
  async function call<T>(name: string, input: Record<string, unknown>): Promise<T> {
    const { isError, structuredContent } = await client.callTool({ name, arguments: input });
    if (isError) throw new Error(`${name} failed: ${JSON.stringify(structuredContent)}`);
    return structuredContent as T;
  }
  return {
    call,
    kill: () => process.kill(pid, 'SIGKILL'),
    close: () => client.close(),
    simulate: (accountId: string) =>
      call<TransactionView>('simulate_transaction', {
        accountId,
        chain: CHAIN,
        operation: PAYMENT,
        idempotencyKey: KEY,
      }),
    execute: ({ preflight: { simulationId, intentDigest } }: TransactionView) =>
      call<TransactionView>('execute_transaction', { simulationId, intentDigest, waitSeconds: 20 }),
  };
}

async function payThroughCrash(sandbox: Sandbox, say: (line: string) => Promise<void>) {
  let agent: Awaited<ReturnType<typeof connect>> | undefined;
  let killed = false;
  const tripwire = await startTripwire(sandbox.anvil.url, () => {
    killed = agent?.kill() ?? false;
  });
  try {
    sandbox.useNode(tripwire.url);
    agent = await connect(sandbox);
    const { accountId, addresses } = await agent.call<AccountView>('create_wallet', { label: 'demo' });
    await sandbox.fund(addresses.evm ?? '', 1n);
    await say('1. An agent connects over MCP and makes a wallet, which a local chain funds with 1 ETH.');

    const first = await agent.simulate(accountId);
    await say(`2. It simulates paying ${PAYMENT.amount} ETH under the key "${KEY}", and executes.`);
    await agent.execute(first).catch((error: unknown) => {
      if (!killed) throw error;
    });
    await say('3. The server is killed (SIGKILL) as the transaction leaves. The agent gets no answer.');

    agent = await connect(sandbox);
    const retry = await agent.execute(await agent.simulate(accountId));
    const sameRequest = retry.requestId === first.requestId;
    await say(
      `4. The server restarts, and the agent retries with the same key: ${sameRequest ? 'the same' : 'ANOTHER'} request, ${retry.state}.`,
    );
    return { payer: addresses.evm, requestId: retry.requestId, sameRequest };
  } finally {
    await agent?.close();
    tripwire.close();
  }
}

export function runDemo({ terminal, interrupted }: Cli): Promise<Result | number> {
  const say = async (line: string) => (terminal.json ? terminal.err([line]) : terminal.out([line]));
  return withSandbox(async (sandbox) => {
    const { payer, requestId, sameRequest } = await payThroughCrash(sandbox, say);
    const payments = Number(await sandbox.anvil.rpc('eth_getTransactionCount', payer, 'pending'));
    const balance = await sandbox.anvil.rpc('eth_getBalance', PAYMENT.to, 'latest');
    const received = formatAmount(BigInt(String(balance)), 18);
    const home = newHome(sandbox.server.env, () => undefined);
    const story = await inspectJournal(home, (source) => replayRequest(source, requestId));
    const rows = story.transitions.map((line) => [
      '  ',
      line.seq,
      line.time,
      line.actor,
      line.type,
      line.state,
    ]);
    const paidOnce =
      sameRequest && payments === 1 && received === PAYMENT.amount && story.state === 'confirmed';
    return {
      value: { payments, received, sameRequest, replay: story },
      lines: [
        `5. The chain shows ${counted(payments, 'payment')}, and the recipient holds ${received} ETH. The journal replays it:`,
        ...table(rows),
      ],
      exit: paidOnce ? EXIT.done : EXIT.failed,
    };
  }).catch((error: unknown) => {
    if (interrupted.aborted) return EXIT.interrupted;
    throw error;
  });
}
