import { sha256 } from '../../core/digest.js';
import { WaybillError } from '../../core/errors.js';
import type { Block, Intent } from '../../core/intent.js';
import { transfersOf } from '../../core/intent.js';
import { ceilingOfSteps } from '../../core/steps.js';
import { damaged } from '../../journal/line.js';
import { isFirstSignature } from '../../machines/events.js';
import { judgeThreshold, measuresOf } from '../../policy/bounds.js';
import { evaluate } from '../../policy/evaluate.js';
import { FEES, payerOf } from '../../policy/fees.js';
import { OPEN_POLICY, type Policy } from '../../policy/policy.js';
import { limitTime } from '../../policy/spending.js';
import { type Archive, checkedBlockOf, memoryArchive, type Request } from '../state/archive.js';
import { keyLink } from '../state/links.js';
import type { State } from '../state/state.js';
import { Recount } from './recount.js';
import { judgedBy, Scan, type ScannedLine, type Source } from './scan.js';

export interface Expectations {
  publicKey?: string;
  /** The hash of a line that the journal once ended with. */
  head?: string;
}

const shortHash = (name: string) => Number.parseInt(sha256(name).slice(0, 13), 16);

const namesOf = ({ requestId, idempotencyKey, owner }: Intent) => [
  requestId,
  ...(idempotencyKey === undefined ? [] : [keyLink(idempotencyKey, owner)]),
];

/**
 * A scan forgets settled requests, so it cannot see an id or an idempotency key come back. This keeps eight
 * bytes for each, and only if two are equal replays the journal again, remembering the requests concerned.
 */
class KeyReuse {
  #hashes = new Float64Array(1024);
  #count = 0;

  note(intent: Intent): void {
    for (const name of namesOf(intent)) {
      if (this.#count === this.#hashes.length) {
        const grown = new Float64Array(2 * this.#count);
        grown.set(this.#hashes);
        this.#hashes = grown;
      }
      this.#hashes[this.#count++] = shortHash(name);
    }
  }

  /** Throws `journal_damaged` at the first line that reuses an id, or a key that was not free. */
  async assertNone(source: Source): Promise<void> {
    const sorted = this.#hashes.subarray(0, this.#count).sort();
    const repeated = new Set(sorted.filter((hash, index) => hash === sorted[index - 1]));
    if (repeated.size === 0) return;
    const isRepeated = (name: string) => repeated.has(shortHash(name));
    const kept = memoryArchive();
    const archive: Archive = {
      ...kept,
      opened() {},
      settled: (request) => namesOf(request.intent).some(isRepeated) && kept.settled(request),
      link: (name, id) => isRepeated(name) && kept.link(name, id),
    };
    await new Scan(source, undefined, archive).finish();
  }
}

function mismatch(line: number, reason: string): WaybillError {
  return new WaybillError('journal_mismatch', {
    message: `Line ${line} of the journal ${reason}.`,
    hint: 'Check what you gave against your record of `waybill journal head`. If it is right, run `waybill freeze`.',
    line,
  });
}

/** Evaluates policy again, since whoever can write the journal could record a false verdict with no operator's key. */
function isAllowed(
  line: ScannedLine,
  request: Request,
  policy: Policy,
  { spending, payees }: Recount,
  state: State,
): boolean {
  const { event, time, v } = line.entry;
  const { chain } = request.intent;
  const spentAt = (block: Block) => spending.on(chain, limitTime(Date.parse(time), block));
  if (event.type === 'CeilingApproved') {
    if (event.approval.by === 'operator' || request.raised?.raise.purpose === 'cancel') return true;
    const { feesPerDay } = policy.chains[chain] ?? {};
    const counted = spentAt(checkedBlockOf(request))(payerOf(request.intent), FEES);
    return feesPerDay === undefined || counted <= BigInt(feesPerDay);
  }
  // Each row is judged again when it is signed. Only the threshold on their total is the payout's own.
  if (event.type === 'Approved' && request.intent.rows && event.approval.by === 'caller')
    return !measuresOf(policy, request.intent, () => 0n).some((measure) =>
      judgeThreshold(measure, transfersOf(request.intent)),
    );
  const judged = judgedBy(line);
  if (!isFirstSignature(event) || !judged) return true;
  const router = event.type === 'Signed' ? event.router : undefined;
  const { decision } = evaluate(policy, judged.intent, {
    kind: state.kindOf(judged.intent.operation),
    spent: spentAt(event.block),
    payees,
    router: v === 1 ? state.registry.storedTraitsOf(chain).format1Router : router,
    feeCounted: ceilingOfSteps(judged.intent, request.intent.step?.index ?? 0),
  });
  return decision === 'allow' || (decision === 'ask' && request.approval?.by === 'operator');
}

export async function verifyJournal(source: Source, expected: Expectations) {
  const scan = new Scan(source);
  let policy = OPEN_POLICY;
  let hasOperator = false;
  const [recount, reuse] = [new Recount(), new KeyReuse()];
  const routers = new Set<string>();
  let headLine: number | undefined;
  const counts = { requests: 0, transactions: 0, operatorApprovals: 0 };
  for await (const line of scan.lines()) {
    const { entry, hash, request } = line;
    const { event, seq } = entry;
    recount.note(event);
    if (hash === expected.head) headLine = seq;
    if (event.type === 'JournalOpened' && (expected.publicKey ?? event.publicKey) !== event.publicKey) {
      const reason =
        'holds another public key than the expected one, so this is another journal or a rewritten one';
      throw mismatch(1, reason);
    }
    hasOperator ||= event.type === 'OperatorsFounded';
    if (event.type === 'PolicyApplied') policy = event.policy;
    if (event.type === 'Simulated') {
      counts.requests++;
      reuse.note(event.intent);
    }
    if (event.type === 'Signed' || event.type === 'Resigned') counts.transactions++;
    const isRepeat =
      event.type === 'Approved' && (request?.intent.step ?? (request?.intent.payout && !request.asked));
    if ('approval' in event && event.approval.by === 'operator' && !isRepeat) counts.operatorApprovals++;
    if (event.type === 'ApprovalAdded') counts.operatorApprovals++;
    if (!request) continue;

    recount.follow(request, hasOperator);
    if (!isAllowed(line, request, policy, recount, scan.state)) {
      const reason = 'signs what the policy then in force denied, or without the approval that it demanded';
      throw damaged({ line: seq, reason });
    }
    if (!isFirstSignature(event)) continue;
    recount.signed(request, policy, limitTime(Date.parse(entry.time), event.block));
    if (event.type === 'Signed' && event.router) routers.add(event.router);
  }
  await reuse.assertNone(source);
  const { head, publicKey, operators, passkeys } = scan.state;
  if (publicKey === undefined)
    throw new WaybillError('journal_missing', { message: 'The journal is empty.', hint: 'Check the path.' });
  if (expected.head !== undefined && headLine === undefined) {
    const reason =
      'is its last, and no line has the expected hash, so the journal was cut short or rewritten';
    throw mismatch(head.seq, reason);
  }
  return {
    ok: true,
    publicKey,
    length: head.seq,
    hash: head.hash,
    ...counts,
    operators: Object.fromEntries(operators),
    passkeys: [...passkeys.values()],
    swapRouters: [...routers],
    expectedHeadLine: headLine,
    unfinishedTailBytes: source.tornBytes,
  };
}
