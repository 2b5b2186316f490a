import type { WaybillError } from '../../core/errors.js';
import { NO_ACCOUNT } from '../../core/plan.js';
import { evaluate } from '../../policy/evaluate.js';
import type { State } from '../replay/state.js';
import { judgeRaise, raiseDenied } from './raise.js';
import { denial } from './refusals.js';
import { circumstancesOf } from './verdict.js';

const LOOSEN =
  'Nothing was approved, and it still waits. To approve it, first loosen the rule in config.toml and run `waybill policy apply`.';
const LATER = 'To pay it later, let it expire: its caller can ask again with the same idempotency key.';

/**
 * The denial that approving would meet now, and which at signing would end the request. It goes by the clock alone,
 * which a chain can only hold back, so it refuses nothing that signing would allow.
 */
export function foreseenDenial(state: State, requestId: string, nowMs: number): WaybillError | undefined {
  const request = state.request(requestId);
  if (!request || request.intent.accountId === NO_ACCOUNT) return undefined;
  const { intent, proposal } = request;
  if (!proposal && request.state !== 'simulated') return undefined;
  const verdict = proposal
    ? judgeRaise({ state, now: nowMs }, request, proposal)
    : evaluate(state.policy, intent, circumstancesOf(state, intent.chain, nowMs));
  if (verdict.decision !== 'deny') return undefined;
  return proposal
    ? raiseDenied(verdict, requestId).with({ hint: LOOSEN })
    : denial(verdict, requestId).with({ hint: `${LOOSEN} ${LATER}` });
}

export function assertApprovable(state: State, requestId: string, nowMs: number): void {
  const denied = foreseenDenial(state, requestId, nowMs);
  if (denied) throw denied;
}
