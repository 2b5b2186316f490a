import { WaybillError } from '../../core/errors.js';
import type { Block } from '../../core/intent.js';
import { ceilingOfSteps } from '../../core/steps.js';
import { damaged } from '../../journal/line.js';
import { evaluate } from '../../policy/evaluate.js';
import { FEES, payerOf } from '../../policy/fees.js';
import { OPEN_POLICY, type Policy } from '../../policy/policy.js';
import { limitTime, type Spending } from '../../policy/spending.js';
import type { Request } from '../state/archive.js';
import type { State } from '../state/state.js';
import { KeyReuse } from './key-reuse.js';
import { Recount } from './recount.js';
import { judgedBy, Scan, type ScannedLine, type Source } from './scan.js';

export interface Expectations {
  publicKey?: string;
  /** The hash of a line that the journal once ended with. */
  head?: string;
}

function mismatch(line: number, reason: string): WaybillError {
  return new WaybillError('journal_mismatch', {
    message: `Line ${line} of the journal ${reason}.`,
    hint: 'Check what you gave against your record of `waybill journal head`. If it is right, run `waybill freeze`.',
    line,
  });
}

/** The recorded verdict is only the writer's word, and the writer holds no operator's key, so it is judged again. */
function isAllowed(
  line: ScannedLine,
  request: Request,
  policy: Policy,
  spending: Spending,
  state: State,
): boolean {
  const { event, time, v } = line.entry;
  const { chain } = request.intent;
  const spentAt = (block: Block) => spending.on(chain, limitTime(Date.parse(time), block));
  if (event.type === 'CeilingApproved') {
    if (event.approval.by === 'operator' || request.raised?.raise.purpose === 'cancel') return true;
    const { feesPerDay } = policy.chains[chain] ?? {};
    const counted = spentAt(request.revalidation?.block ?? request.intent.block)(
      payerOf(request.intent),
      FEES,
    );
    return feesPerDay === undefined || counted <= BigInt(feesPerDay);
  }
  const judged = judgedBy(line);
  if (event.type !== 'Signed' || !judged) return true;
  const { decision } = evaluate(policy, judged.intent, {
    kind: state.kindOf(judged.intent.operation),
    spent: spentAt(event.block),
    router: v === 1 ? state.registry.storedTraitsOf(chain).format1Router : event.router,
    feeCounted: ceilingOfSteps(judged.intent, request.intent.step?.index ?? 0),
  });
  return decision === 'allow' || (decision === 'ask' && request.approval?.by === 'operator');
}

export async function verifyJournal(source: Source, expected: Expectations) {
  const scan = new Scan(source);
  let policy = OPEN_POLICY;
  let guarded = false;
  const [recount, keys] = [new Recount(), new KeyReuse()];
  const routers = new Set<string>();
  let headLine: number | undefined;
  const counts = { requests: 0, transactions: 0, operatorApprovals: 0 };
  for await (const line of scan.lines()) {
    const { entry, hash, request } = line;
    const { event, seq } = entry;
    if (hash === expected.head) headLine = seq;
    if (event.type === 'JournalOpened' && (expected.publicKey ?? event.publicKey) !== event.publicKey) {
      throw mismatch(
        1,
        'holds another public key than the expected one, so this is another journal or a rewritten one',
      );
    }
    guarded ||= event.type === 'OperatorsFounded';
    if (event.type === 'PolicyApplied') policy = event.policy;
    if (event.type === 'Simulated') {
      counts.requests++;
      keys.note(event.intent);
    }
    if (event.type === 'Signed' || event.type === 'Resigned') counts.transactions++;
    const isRepeat = event.type === 'Approved' && request?.intent.step;
    if ('approval' in event && event.approval.by === 'operator' && !isRepeat) counts.operatorApprovals++;
    if (!request) continue;

    recount.follow(request, guarded);
    if (!isAllowed(line, request, policy, recount.spending, scan.state)) {
      throw damaged({
        line: seq,
        reason: 'signs what the policy then in force denied, or without the approval that it demanded',
      });
    }
    if (event.type !== 'Signed') continue;
    recount.signed(request, limitTime(Date.parse(entry.time), event.block));
    if (event.router) routers.add(event.router);
  }
  await keys.assertLawful(source);
  const { head, publicKey, operators } = scan.state;
  if (publicKey === undefined)
    throw new WaybillError('journal_missing', { message: 'The journal is empty.', hint: 'Check the path.' });
  if (expected.head !== undefined && headLine === undefined) {
    throw mismatch(
      head.seq,
      'is its last, and no line has the expected hash, so the journal was cut short or rewritten',
    );
  }
  return {
    ok: true,
    publicKey,
    length: head.seq,
    hash: head.hash,
    ...counts,
    operators: Object.fromEntries(operators),
    swapRouters: [...routers],
    expectedHeadLine: headLine,
    unfinishedTailBytes: source.tornBytes,
  };
}
