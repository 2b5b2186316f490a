import { moment } from '../../core/clock.js';
import { digestOf } from '../../core/digest.js';
import { type ChainDriver, NODE_TROUBLE } from '../../core/driver.js';
import { invalidArgument, WaybillError } from '../../core/errors.js';
import type { Row } from '../../core/intent.js';
import { LIMITS } from '../../core/limits.js';
import { payeeNamed } from '../../core/payees.js';
import type { Actor } from '../../journal/line.js';
import { rowsLeft } from '../../machines/context.js';
import { judgeAsked } from '../../policy/evaluate.js';
import { withOutsideNamed } from '../checks/duplicates.js';
import { priceOf } from '../checks/fee-ceiling.js';
import type { Asked } from '../checks/idempotency.js';
import { normalisedIn } from '../checks/operation.js';
import type { Opened } from '../commands/open.js';
import { denyOutright } from '../commands/simulate.js';
import type { Engine } from '../engine.js';
import { refresh } from '../lanes/advance.js';
import type { LaneOptions } from '../lanes/lanes.js';
import { onReadLane } from '../lanes/look-back.js';
import type { Request } from '../state/archive.js';
import { trimKey } from '../state/links.js';
import { accountOf, addressOn } from '../state/lookup.js';
import { assertMayAsk } from '../state/owners.js';
import type { State } from '../state/state.js';
import { type AskedRow, earlierOfRow, noting, type Problem, repeatedInvoices } from './check-rows.js';
import { type CheckedRow, openPayout, samePayout } from './open.js';

// Enough to keep a node busy, and few enough that each reading is still fresh when it is used.
const SIMULATED_AT_ONCE = 100;

export interface PayoutInput {
  accountId: string;
  chain: string;
  /** Each `operation` is a transfer. */
  rows: readonly AskedRow[];
  /** What the positions of rows are called. */
  noun: 'Line' | 'Row';
  /** Those of rows that could not even be read, to be reported with the others. */
  problems?: readonly Problem[];
}

function normalisedRow(state: State, driver: ChainDriver, { otherNames = [], ...row }: AskedRow): AskedRow {
  const operation = normalisedIn(state, driver, row.operation);
  for (const name of [row.name ?? [], otherNames].flat()) {
    const listed = payeeNamed(state.payees, name);
    // A changed address under a known name is how invoice fraud looks.
    if (listed && listed.address !== operation.to)
      throw invalidArgument(
        `The payee ${JSON.stringify(listed.name)} has the address ${listed.address}, and this row gives another.`,
      );
  }
  return { ...row, operation, idempotencyKey: trimKey(row.idempotencyKey) };
}

/** The same for the same rows in any order. */
const digestOfRows = (rows: readonly AskedRow[]) =>
  digestOf(
    'request',
    rows.map(({ position: _, ...row }) => row).sort((a, b) => (a.idempotencyKey < b.idempotencyKey ? -1 : 1)),
  );

const hasRowToSign = (request: Request) =>
  request.rowRequests ? rowsLeft(request) > 0 : request.intent.payout && request.state === 'approved';

interface Simulating {
  engine: Engine;
  asked: Asked;
  signer: string;
  laneOptions: LaneOptions;
  feeBudget: bigint | undefined;
}

async function simulateRow(
  { engine, asked, signer, laneOptions, feeBudget }: Simulating,
  { operation }: AskedRow,
): Promise<Row['simulated'] | WaybillError> {
  const driver = engine.driver(asked.chain);
  try {
    const simulation = await driver.simulate(signer, operation, laneOptions, feeBudget);
    const price = priceOf(driver, signer, asked, simulation, feeBudget);
    const { call, fees, inflows, completeness, concerns } = simulation;
    return {
      ...{ call, fees, inflows, completeness },
      outflows: [...simulation.transfers, price.fee],
      warnings: [...simulation.warnings, ...price.warnings],
      concerns: concerns?.length ? concerns : undefined,
      summary: `${simulation.description} ${price.sentence}`,
    };
  } catch (error) {
    if (!(error instanceof WaybillError) || NODE_TROUBLE.some((code) => code === error.code)) throw error;
    const named = await withOutsideNamed(
      engine,
      { chain: asked.chain, signer },
      { ...asked, operation },
      error,
    );
    return named === error ? error : error.with({ message: `${error.message} ${named.next[0]}` });
  }
}

/** The account at one block, with its balance of all that the rows move. */
function readAccount({ engine, asked, signer, laneOptions }: Simulating, rows: readonly CheckedRow[]) {
  const { clock } = engine;
  const moved = rows.flatMap(({ simulated }) =>
    simulated instanceof WaybillError ? [] : (simulated?.outflows ?? []),
  );
  const assets = [...new Set(moved.map(({ asset }) => asset))];
  return engine.driver(asked.chain).observe(laneOptions.history, async (view) => {
    const balances = Promise.all(
      assets.map(async (asset) => [asset, (await view.balance(signer, asset)).baseUnits] as const),
    );
    const [counts, entries] = await Promise.all([view.counts(signer), balances]);
    return {
      block: view.head,
      genesis: view.genesis,
      observedAt: moment(clock),
      counts,
      balances: Object.fromEntries(entries),
    };
  });
}

/**
 * Checks every row, and opens one request for them all. Nothing is opened if any row is bad. The same rows, in any
 * order, give the same request for as long as that can still pay them all.
 */
export async function simulatePayout(engine: Engine, actor: Actor, input: PayoutInput): Promise<Opened> {
  const { chain, noun } = input;
  const driver = engine.driver(chain);
  const problems = [...(input.problems ?? []), ...repeatedInvoices(input.rows, noun)];
  if (input.rows.length + problems.length === 0) throw invalidArgument('The payout has no rows.');
  if (input.rows.length > LIMITS.payoutRows)
    throw invalidArgument(`A payout has at most ${LIMITS.payoutRows} rows.`, 'Split it.');
  const [accountId, owner] = [input.accountId.toLowerCase(), actor.token];
  const { rows, signer, policyFee, refusal } = await engine.read((state) => {
    assertMayAsk(state, owner, { accountId, chain }, engine.clock.now());
    const operation = { type: 'payout' };
    return {
      rows: input.rows.flatMap((row) => noting(problems, row, () => normalisedRow(state, driver, row)) ?? []),
      signer: addressOn(accountOf(state, accountId), driver.info),
      policyFee: state.policy.chains[chain]?.maxFee,
      refusal: judgeAsked(
        state.policy,
        state.kindOf(operation),
        { chain, operation },
        state.operators.size > 0,
      ),
    };
  });
  const asked: Asked = {
    accountId,
    chain,
    owner,
    operation: { type: 'payout', rowsDigest: digestOfRows(rows) },
  };
  if (refusal) await denyOutright(engine, actor, asked, refusal);
  const findSame = () =>
    engine.read((state) => (problems.length > 0 ? undefined : samePayout(state, asked, engine.clock.now())));
  const same = await findSame();
  if (same) return { request: same, deduplicated: true };
  // A pass shows which rows are paid, and frees the keys of a reset development chain. But it would also carry on an
  // interrupted payout, which may be the very one that this file corrects.
  const mayRefresh = (state: State) =>
    state.lane({ chain, signer }) && !state.openRequests({ chain, signer }).some(hasRowToSign);
  if (await engine.read(mayRefresh)) await refresh(engine, { chain, signer });

  return onReadLane(engine, { chain, signer }, async (laneOptions) => {
    const simulating = {
      engine,
      asked,
      signer,
      laneOptions,
      feeBudget: policyFee === undefined ? undefined : BigInt(policyFee),
    };
    const earlier = await engine.read((state) =>
      rows.map((row) =>
        noting([], row, () => earlierOfRow(state, row, asked, engine.clock.now())?.id ?? false),
      ),
    );
    const checked: CheckedRow[] = rows.map((row, index) => ({
      ...row,
      earlier: earlier[index] || undefined,
    }));
    const due = checked.filter((_, index) => earlier[index] === false);
    for (let from = 0; from < due.length; from += SIMULATED_AT_ONCE)
      await Promise.all(
        due.slice(from, from + SIMULATED_AT_ONCE).map(async (row) => {
          row.simulated = await simulateRow(simulating, row);
        }),
      );
    const reading = await readAccount(simulating, checked);
    return engine.ledger.commit(actor, (commit) =>
      openPayout(engine, commit, {
        asked,
        signer,
        laneOptions,
        reading,
        rows: checked,
        problems: [...problems],
        noun,
      }),
    );
  });
}
