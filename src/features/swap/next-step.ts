import type { Advice, NextStep } from '../../core/next-step.js';
import { isInDoubt } from '../../core/outcomes.js';
import { decisiveOf, planOf, type Sent } from '../../core/plan.js';
import type { Status } from '../../machines/request.js';

const perReader = (agent: string, person: string, rest: string): Advice => ({
  agent: agent + rest,
  person: person + rest,
});
const give = (what: string) => perReader('Give track_swap ', 'Give `waybill swap track` ', what);

export const SEND_IN_ORDER =
  'Have the wallet send these in order, each once the one before is mined. Then call track_swap with request_id and the hashes: "sent" does not mean that it succeeded.';

const POLL = perReader(
  'Call track_swap again with wait_seconds',
  'Run `waybill swap track` again with --wait',
  ', and do not swap again meanwhile.',
);
const LEFTOVER =
  'An approval that was mined still stands: the next plan uses it, or the wallet can revoke it.';
const STILL_VALID = ['Its transactions can still be mined.', give('their hashes if the wallet sends them.')];

const hasFailed = ({ inclusion }: Sent) => inclusion !== undefined && inclusion.outcome !== 'succeeded';

export function nextForPlan(
  request: Status,
  sent = request.sent ?? [],
  unseen: readonly string[] = [],
): NextStep {
  const { state, settled, intent } = request;
  const decisive = decisiveOf(intent, sent);
  if (state === 'confirmed')
    return [`The swap is done${settled ? '' : ', though its block is not yet final'}. Do not send it again.`];
  if (unseen.length > 0) {
    return [
      'The node does not have a transaction that is marked not_found. It may be on its way, or private: repeat this call with the same hashes. If the wallet replaced it, add the new hash. Do not swap again until the wallet says that it is gone.',
    ];
  }
  if (request.failure?.code === 'chain_reset') return ['The chain was reset. Build a new plan.'];
  if (state === 'failed' && decisive.some(({ inclusion }) => !inclusion))
    return ['The swap reverted, but the wallet has sent it again, and that one can still be mined.', POLL];
  if (state === 'failed')
    return [`The swap reverted, and cost only its gas. To try again, build a new plan. ${LEFTOVER}`];
  if (state === 'unknown')
    return ['The swap was sent and not seen in a block. Ask the wallet.', ...STILL_VALID];
  if (settled) return ['Waybill was told of no swap, and has stopped waiting.', ...STILL_VALID];
  if (decisive.some(hasFailed)) return ['The swap reverted, in a block that is not yet final.', POLL];
  if (decisive.length > 0) return ['The swap is not yet confirmed.', POLL];

  const latest = sent.filter(({ step }) => step === sent.at(-1)?.step);
  const ifUnsent = `If it has sent nothing by ${intent.expiresAt}, build a new plan.`;
  if (latest.length === 0) return [give(`the hashes that the wallet sent. ${ifUnsent}`)];
  if (latest.some(({ inclusion }) => inclusion?.outcome === 'succeeded')) {
    const following = planOf(intent).transactions[(latest[0]?.step ?? 0) + 1];
    return [give(`the hash of the next transaction, once the wallet has sent it: ${following?.purpose}.`)];
  }
  if (latest.some(({ inclusion }) => isInDoubt(inclusion)))
    return [
      'An approval was mined, and the node does not show its effect. Build a new plan, which reads the allowance afresh.',
    ];
  if (latest.every(hasFailed))
    return ['An approval failed, so the swap would too. Do not send it: build a new plan.'];
  return ['An approval is not mined yet, and the next transaction must wait for it.', POLL];
}
