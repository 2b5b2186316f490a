import { z } from 'zod';
import { invalidArgument } from '../../core/errors.js';
import { Asset } from '../../core/fields.js';
import { LIMITS } from '../../core/limits.js';
import { payeeKey } from '../../core/payees.js';
import { noting, type Problem, simulatePayout as simulate } from '../../engine/index.js';
import { viewOf } from '../../queries/transaction-view.js';
import { MAKES_ONCE, READS_HOME } from '../../tools/annotations.js';
import { choosePlace } from '../../tools/implied.js';
import { defineTool, mayUse } from '../../tools/tool.js';
import type { Toolset } from '../../tools/toolset.js';
import { AccountArgument, ChainArgument } from '../../tools/wallet-kind.js';
import { askedRow, GivenRow } from './rows.js';

const simulatePayout = defineTool({
  name: 'simulate_payout',
  description:
    'Prepare many payments as one request with one approval, then call execute_transaction. Nothing is signed. An invoice that is already paid is not paid again, so repeating the same rows is safe.',
  input: z.strictObject({
    accountId: AccountArgument,
    chain: ChainArgument,
    asset: Asset.optional().describe('"native", or a token\'s name or address.'),
    rows: z.array(GivenRow).min(1).max(LIMITS.payoutRows),
  }),
  annotations: MAKES_ONCE,
  connectTokens: 'writing',
  namespace: 'eip155',
  errors: [
    'invalid_rows',
    'invalid_amount',
    'account_not_found',
    'unsupported_chain',
    'insufficient_funds',
    'policy_denied',
    'too_many_requests',
    'nonce_drift',
    'stale_block',
    'chain_id_mismatch',
    'history_mismatch',
    'chain_unreachable',
  ],
  async run(context, input) {
    const { engine, actor } = context;
    const place = await choosePlace(context, input);
    const { info } = engine.driver(place.chain);
    const problems: Problem[] = [];
    const rows = input.rows.flatMap(
      ({ asset = input.asset, ...row }, index) =>
        noting(problems, { position: index + 1 }, () => {
          if (asset === undefined) throw invalidArgument('Neither the row nor the payout has an asset.');
          return askedRow({ ...row, asset }, index + 1, info);
        }) ?? [],
    );
    return viewOf(engine, (await simulate(engine, actor, { ...place, rows, problems, noun: 'Row' })).request);
  },
});

export const listPayees = defineTool({
  name: 'list_payees',
  description:
    "List the operator's address book. A payee's name can be given in place of any recipient's address.",
  input: z.strictObject({ search: z.string().max(128).optional().describe('Part of a name or an address.') }),
  annotations: READS_HOME,
  connectTokens: 'all',
  errors: [],
  async run({ engine, actor }, { search = '' }) {
    const all = await engine.read(({ payees }) => [...payees.byName.values()]);
    const found = all
      .filter(({ name, address }) => payeeKey(`${name} ${address}`).includes(payeeKey(search)))
      .sort((a, b) => a.name.localeCompare(b.name, 'en'));
    const payees = actor.kind === 'mcp' ? found.slice(0, LIMITS.pageSize) : found;
    const next =
      payees.length < found.length
        ? `${found.length - payees.length} more match: narrow the search.`
        : 'Only the operator adds or changes a payee.';
    return { payees, next };
  },
});

export const methods = { simulatePayout, listPayees };

export const payoutsToolset: Toolset = {
  tools: [simulatePayout, listPayees],
  guide: ({ token }) =>
    mayUse(token, simulatePayout)
      ? ['For several invoices, call simulate_payout, then execute_transaction.']
      : [],
};
