import { WaybillError } from '../../core/errors.js';
import { damaged } from '../../journal/line.js';
import { evaluate } from '../../policy/evaluate.js';
import { OPEN_POLICY } from '../../policy/policy.js';
import { limitTime, Spending } from '../../policy/spending.js';
import { countSettled, countSigned } from '../replay/counting.js';
import { KeyReuse } from './key-reuse.js';
import { judgedBy, Scan, type Source } from './scan.js';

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

export async function verifyJournal(source: Source, expected: Expectations) {
  const scan = new Scan(source);
  let policy = OPEN_POLICY;
  let guarded = false;
  const [spending, keys] = [new Spending(), new KeyReuse()];
  let headLine: number | undefined;
  const counts = { requests: 0, transactions: 0, operatorApprovals: 0 };
  for await (const step of scan.steps()) {
    const { fact, hash, request } = step;
    const { event, seq } = fact;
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
    if (request?.settled && request.nonce !== undefined) countSettled(spending, request, guarded);
    // The recorded verdict is only the writer's word, and the writer holds no operator's key.
    const judged = event.type === 'Signed' && judgedBy(step);
    if (judged && request) {
      const { intent } = judged;
      const at = limitTime(Date.parse(fact.time), event.block);
      const { decision } = evaluate(policy, intent, spending.on(intent.chain, at));
      countSigned(spending, request, at);
      if (decision === 'deny' || (decision === 'ask' && request.approval?.by !== 'operator')) {
        throw damaged({
          line: seq,
          reason: 'signs what the policy then in force denied, or without the approval that it demanded',
        });
      }
    }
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
    expectedHeadLine: headLine,
    unfinishedTailBytes: source.tornBytes,
  };
}
