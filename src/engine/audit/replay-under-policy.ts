import { askForConnectToken, isConnectTokenRule } from '../../access/budget.js';
import { ceilingOfSteps } from '../../core/steps.js';
import { isFirstSignature } from '../../machines/events.js';
import { evaluate } from '../../policy/evaluate.js';
import type { Policy, Verdict } from '../../policy/policy.js';
import { limitTime } from '../../policy/spending.js';
import type { Request } from '../state/archive.js';
import { Recount } from './recount.js';
import { judgedBy, Scan, type Source } from './scan.js';

interface VerdictComparison {
  request: Request;
  was: Verdict;
  would: Verdict;
}

/** Budgets are not part of policy. If the old policy asked or denied, the budget's verdict was never recorded. */
function withBudget(byPolicy: Verdict, was: Verdict): Verdict {
  if (byPolicy.decision !== 'allow') return byPolicy;
  return isConnectTokenRule(was)
    ? was
    : askForConnectToken("It would need the operator, unless its connect token's budget covered it.");
}

/**
 * Judges each request again under another policy, at the moment when it was last really judged. Its daily
 * limits count what was really signed, less what it would have denied.
 */
export async function* replayUnderPolicy(source: Source, policy: Policy): AsyncGenerator<VerdictComparison> {
  const [scan, recount] = [new Scan(source), new Recount()];
  const unsigned = new Map<string, VerdictComparison>();

  let hasOperator = false;
  for await (const line of scan.lines()) {
    const { entry, request, parent } = line;
    recount.note(entry.event);
    hasOperator ||= entry.event.type === 'OperatorsFounded';
    if (request?.uses !== 'account') continue;
    const { event } = entry;

    const subject = parent ?? request;
    const { id, intent } = subject;
    const isJudged = request.intent.step
      ? event.type === 'Signed' && judgedBy(line)
      : event.type !== 'CeilingProposed';
    if (isJudged && 'verdict' in event && event.verdict) {
      const block = isFirstSignature(event) ? event.block : intent.block;
      const at = limitTime(Date.parse(entry.time), block);
      const byPolicy = evaluate(policy, intent, {
        spent: recount.spending.on(intent.chain, at),
        payees: recount.payees,
        hasOperator,
        kind: scan.state.kindOf(intent.operation),
        router: source.registry.routerOf(intent.chain),
        feeCounted: ceilingOfSteps(intent, request.intent.step?.index ?? 0),
      });
      const would = intent.owner === undefined ? byPolicy : withBudget(byPolicy, event.verdict);
      unsigned.set(id, { request: subject, was: event.verdict, would });
      if (isFirstSignature(event) && would.decision !== 'deny') recount.signed(request, policy, at);
    }
    const comparison = unsigned.get(id);
    if (comparison && (subject.settled || subject.revalidation)) {
      unsigned.delete(id);
      yield comparison;
    }
    recount.follow(request, hasOperator);
  }
  yield* unsigned.values();
}
