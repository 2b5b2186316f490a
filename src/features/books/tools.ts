import type { z } from 'zod';
import { Chain } from '../../chains/names.js';
import { AccountName, WaitSeconds } from '../../core/fields.js';
import { IncomingFilter, listIncoming as list } from '../../queries/books/list-incoming.js';
import { Period, statements } from '../../queries/books/statement.js';
import { READS_WORLD } from '../../tools/annotations.js';
import { assetNamed } from '../../tools/commands/units.js';
import { assertChainOn, choosePlace } from '../../tools/implied.js';
import { type Context, defineTool, waitOptionsOf } from '../../tools/tool.js';
import type { Toolset } from '../../tools/toolset.js';
import { AccountArgument, ChainArgument } from '../../tools/wallet-kind.js';

// Short enough that an MCP client does not time out.
const SCAN_MS = 20_000;
const READ_ERRORS = [
  'account_not_found',
  'unsupported_chain',
  'unsupported_asset',
  'chain_unreachable',
  'chain_id_mismatch',
  'history_mismatch',
] as const;

const Asked = IncomingFilter.extend({ accountId: AccountArgument, chain: ChainArgument });

export const ON_TRANSACTION = {
  unknown: 'The node does not know that transaction. Check the hash and the chain.',
  pending: 'That transaction is not in a block, so nothing is paid yet.',
  failed: 'That transaction failed, and paid nothing.',
  mined: 'That transaction shows no matching payment to this account.',
};

function nextAfter({
  transaction,
  received,
  payments,
  nextCursor,
}: Awaited<ReturnType<typeof list>>): string {
  if (transaction && payments.length === 0) return ON_TRANSACTION[transaction];
  if (transaction && !received)
    return 'Nothing that it paid is confirmed. Read the finality and the warnings.';
  if (received === false)
    return 'No matching payment is confirmed yet. To go on waiting, repeat the call with since.';
  if (transaction)
    return 'Anybody can quote a hash. Check the sender, the amount and the time, and that this paymentId was not credited before.';
  return nextCursor
    ? 'Pass nextCursor as cursor for older payments.'
    : 'Only a payment whose finality is "final" cannot be undone.';
}

export async function incomingOf(
  context: Context,
  { accountId, chain, ...filter }: z.infer<typeof Asked>,
  waitSeconds: number | undefined,
  scanMs: number,
) {
  const { engine, scans, token } = context;
  const place = await choosePlace(context, { accountId, chain });
  await assertChainOn(context, place.chain);
  const asset = filter.asset && assetNamed(filter.asset, engine.driver(place.chain).info);
  const asking = {
    filter: { ...filter, asset },
    wait: waitOptionsOf(context, waitSeconds),
    scanUntil: engine.clock.elapsed() + scanMs,
    owner: token?.name,
  };
  const found = await list(engine, scans, place, asking);
  return { ...found, next: nextAfter(found) };
}

export const listIncoming = defineTool({
  name: 'list_incoming',
  description:
    'List what an account has received in its coin and in named tokens, newest first. With transactionId it checks a hash that a payer gave. With waitSeconds it waits for a payment.',
  input: Asked.extend({
    waitSeconds: WaitSeconds.describe(
      'To wait for a matching payment: a new one, unless since or transactionId is given.',
    ),
  }),
  annotations: READS_WORLD,
  connectTokens: 'all',
  namespace: 'eip155',
  errors: [...READ_ERRORS, 'invalid_address', 'invalid_amount'],
  run: (context, { waitSeconds, ...input }) => incomingOf(context, input, waitSeconds, SCAN_MS),
});

/** For the library only: a statement is too long for a model. */
const statement = defineTool({
  name: 'statement',
  description: 'For each asset: the opening balance, each movement, the fees and the closing balance.',
  input: Period.extend({ accountId: AccountName.optional(), chain: Chain.optional() }),
  annotations: READS_WORLD,
  connectTokens: 'none',
  errors: READ_ERRORS,
  run: async ({ engine, scans }, input) => ({ statements: await statements(engine, scans, input) }),
});

export const methods = { listIncoming, statement };

export const incomingToolset: Toolset = { tools: [listIncoming] };
