import type { WaybillError } from '../../core/errors.js';
import { evaluate } from '../../policy/evaluate.js';
import { judgeRaise, raiseDenied } from '../signing/raise-ceiling.js';
import type { State } from '../state/state.js';
import { circumstancesOf } from './policy.js';
import { denial } from './refusals.js';

const LOOSEN =
  'Nothing was approved, and it still waits. To approve it, first loosen the rule in config.toml and run `waybill policy apply`.';
const LATER = 'To pay it later, let it expire: its caller can ask again with the same idempotency key.';

/**
 * The denial that signing would meet now, so that an approval does not just end the request. It uses the local clock.
 * Signing uses that or an earlier block time, so this never refuses what signing would allow.
 */
export function expectedDenial(state: State, requestId: string, nowMs: number): WaybillError | undefined {
  const request = state.request(requestId);
  if (request?.uses !== 'account') return undefined;
  const { intent, pendingRaise } = request;
  if (!pendingRaise && request.state !== 'simulated') return undefined;
  const verdict = pendingRaise
    ? judgeRaise({ state, now: nowMs }, request, pendingRaise)
    : evaluate(state.policy, intent, circumstancesOf(state, intent, nowMs));
  if (verdict.decision !== 'deny') return undefined;
  return pendingRaise
    ? raiseDenied(verdict, requestId).with({ hint: LOOSEN })
    : denial(verdict, requestId).with({ hint: `${LOOSEN} ${LATER}` });
}

export function assertApprovable(state: State, requestId: string, nowMs: number): void {
  const denied = expectedDenial(state, requestId, nowMs);
  if (denied) throw denied;
}
