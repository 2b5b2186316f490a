import { formatAmount } from '../../core/amounts.js';
import type { Reading } from '../../core/driver.js';
import { hasCode, invalidArgument, WaybillError } from '../../core/errors.js';
import { feeOf, type Intent, type Outflow, type Row, transfersOf } from '../../core/intent.js';
import { LIMITS } from '../../core/limits.js';
import { totalsOf } from '../../core/rows.js';
import { counted } from '../../core/text.js';
import { evaluateRow } from '../../policy/evaluate.js';
import { limitTime } from '../../policy/spending.js';
import { admitRequest } from '../checks/admission.js';
import { cautionsOn } from '../checks/cautions.js';
import { possibleDuplicate, suspectsFor, unseenWarnings } from '../checks/duplicates.js';
import type { Asked } from '../checks/idempotency.js';
import { circumstancesOf, judge } from '../checks/policy.js';
import { noPolicyWarnings, type Opened, recordOpening } from '../commands/open.js';
import type { Engine } from '../engine.js';
import { enterLane, type LaneOptions } from '../lanes/lanes.js';
import type { Commit } from '../ledger/commit.js';
import type { Request } from '../state/archive.js';
import { shortfall } from '../state/commitments.js';
import { accountOf } from '../state/lookup.js';
import { rowStates } from '../state/rows.js';
import type { Lane, State } from '../state/state.js';
import {
  type AskedRow,
  checkAgainstApproved,
  earlierOfRow,
  invalidRows,
  noting,
  type Problem,
  problemLines,
} from './check-rows.js';

// What is left of a journal line once the rest of the entry has its room.
const ROWS_BYTES = LIMITS.journalLineBytes - 256 * 1024;

export interface CheckedRow extends AskedRow, Pick<Row, 'earlier'> {
  simulated?: Row['simulated'] | WaybillError;
}

interface Findings {
  asked: Asked;
  signer: string;
  laneOptions: LaneOptions;
  reading: Reading;
  rows: readonly CheckedRow[];
  problems: Problem[];
  noun: string;
}

/** An open payout of the same rows that can still pay them all. */
export function samePayout(state: State, asked: Asked, nowMs: number): Request | undefined {
  return state.openRequests().find((open) => {
    const { operation, accountId, chain, owner } = open.intent;
    const isSame =
      operation.rowsDigest === asked.operation.rowsDigest &&
      accountId === asked.accountId &&
      chain === asked.chain &&
      owner === asked.owner;
    if (!isSame || open.stop || state.isExpired(open, nowMs)) return false;
    // A mere preview is out of date once anything else has happened.
    if (!open.asked && !open.approval && open.version !== state.head.seq) return false;
    return rowStates(state, open).every(({ row, status }) => status !== 'failed' || row.earlier);
  });
}

function assertRoom({ state, actor, now }: Commit): void {
  const open = state.openRequests().filter((each) => each.intent.rows && !state.isExpired(each, now));
  if (actor.kind === 'cli' || open.length < LIMITS.openPayouts) return;
  throw new WaybillError('too_many_requests', {
    message: `${LIMITS.openPayouts} payouts are already open.`,
    hint: 'Execute or cancel any that are yours, or wait for some to end or expire.',
  });
}

/** The rows as the journal stands now: another request may have taken an invoice while the chain was read. */
function rowsNow(
  { state, now }: Commit,
  { asked, rows, problems }: Findings,
): (Row & Pick<Problem, 'position'>)[] {
  const assertNotApproved = checkAgainstApproved(state, asked);
  return rows.flatMap(
    ({ simulated, ...row }) =>
      noting(problems, row, () => {
        const earlier = earlierOfRow(state, row, asked, now)?.id ?? row.earlier;
        if (earlier) return { ...row, earlier };
        assertNotApproved(row);
        if (simulated instanceof WaybillError) throw simulated;
        if (!simulated) throw invalidArgument('Its invoice changed hands while the payout was checked.');
        const cautions = cautionsOn(state, { chain: asked.chain, ...simulated }, asked.owner, now);
        return { ...row, simulated: { ...simulated, cautions: cautions.length > 0 ? cautions : undefined } };
      }) ?? [],
  );
}

type Shared = Pick<Intent, 'accountId' | 'chain' | 'owner' | 'lane' | 'block'>;

/** A row that an outside transaction may have paid becomes a request of its own, on which a person decides. */
function setAsideIfSuspected(
  engine: Engine,
  commit: Commit,
  shared: Shared,
  lane: Lane,
  { counts }: Reading,
  row: Row,
): Row {
  const { simulated, name: _, ...asked } = row;
  if (!simulated) return row;
  const { idempotencyKey, memo, operation } = asked;
  const payment = { ...shared, ...simulated, idempotencyKey, memo, operation };
  const suspects = suspectsFor(engine, commit.state, lane, payment, counts);
  if (suspects.length === 0) return row;
  const intent = { ...payment, ...admitRequest(engine, commit, payment) };
  const verdict = possibleDuplicate(suspects, judge(commit, intent, shared.block));
  const { id } = recordOpening(engine, commit, intent, verdict);
  commit.record(id, { type: 'OperatorAsked', verdict });
  return { ...row, simulated: undefined, earlier: id };
}

function summaryOf({ chain, lane }: Shared, rows: readonly Row[], outflows: Outflow[]): string {
  const due = rows.filter(({ simulated }) => simulated).length;
  const sums = outflows
    .filter(({ kind }) => kind === 'transfer')
    .map(({ asset, assetName, amountBaseUnits, decimals }) => {
      const unit =
        asset === 'native'
          ? 'native asset units'
          : assetName
            ? `${assetName} (${asset})`
            : `of the token ${asset}`;
      return `${formatAmount(amountBaseUnits, decimals)} ${unit}`;
    });
  const fee = feeOf({ outflows });
  const others =
    due < rows.length
      ? ` Earlier requests have ${counted(rows.length - due, 'other invoice')} of the payout.`
      : '';
  if (due === 0)
    return `Pay nothing from ${lane.signer} on ${chain}: earlier requests have every invoice of the payout.`;
  return `Pay ${counted(due, 'invoice')} from ${lane.signer} on ${chain}: ${sums.join(' and ')} in all.${others} Maximum network fee: ${formatAmount(fee.amountBaseUnits, fee.decimals)} native asset units.`;
}

/** Under the lock: turns the checked rows into a request, or reports all that are bad. */
export function openPayout(engine: Engine, commit: Commit, findings: Findings): Opened {
  const { asked, signer, laneOptions, reading, problems, noun } = findings;
  const { state, now } = commit;
  const same = problems.length === 0 && samePayout(state, asked, now);
  if (same) return { request: same, deduplicated: true };
  assertRoom(commit);
  const { accountId, chain, owner } = asked;
  const lane = enterLane(commit, { chain, signer }, accountOf(state, accountId), laneOptions.epoch, reading);
  const shared = { accountId, chain, owner, lane: { signer, epoch: lane.epoch }, block: reading.block };
  const bare = { ...shared, ...asked, outflows: [], completeness: 'complete' as const };
  const placed = rowsNow(commit, findings);
  const circumstances = circumstancesOf(state, asked, limitTime(now, reading.block));
  const denials = placed.flatMap((row) => {
    const verdict = evaluateRow(state.policy, bare, row, circumstances);
    return verdict?.decision === 'deny'
      ? { position: row.position, message: `Policy refuses it (${verdict.rule}). ${verdict.reason}` }
      : [];
  });
  if (problems.length > 0) throw invalidRows([...problems, ...denials], noun, 'Nothing was signed.');
  if (Buffer.byteLength(JSON.stringify(placed)) > ROWS_BYTES)
    throw invalidArgument(
      'The payout is too large for one line of the journal.',
      'Split it, or shorten its memos.',
    );

  const rows = placed.map(({ position: _, ...row }) =>
    setAsideIfSuspected(engine, commit, shared, lane, reading, row),
  );
  const { symbol, decimals } = engine.driver(chain).info.native;
  const outflows = totalsOf(rows, {
    ...{ kind: 'network_fee', from: signer, to: 'network', certainty: 'maximum' },
    ...{ asset: 'native', assetName: symbol, decimals, amountBaseUnits: '0' },
  });
  const effects = { ...bare, rows, outflows };
  const verdict = judge(commit, effects, reading.block);
  const unfunded =
    verdict.decision !== 'deny' &&
    transfersOf(effects).length > 0 &&
    shortfall(state, lane, effects, reading);
  if (unfunded) throw unfunded;
  const intent = {
    ...effects,
    ...admitRequest(engine, commit, asked),
    call: {},
    fees: {},
    warnings: [...unseenWarnings(lane, now), ...noPolicyWarnings(engine, chain, verdict)],
    summary: summaryOf(shared, rows, outflows),
  };
  try {
    return { request: recordOpening(engine, commit, intent, verdict), deduplicated: false };
  } catch (error) {
    throw hasCode(error, 'policy_denied') && denials.length > 0
      ? error.with({ problems: problemLines(denials, noun) })
      : error;
  }
}
