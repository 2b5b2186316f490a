import * as z from 'zod';
import { formatAmount, totalOf } from '../../../core/amounts.js';
import { Id, WaitSeconds } from '../../../core/fields.js';
import { feeOf, type Intent } from '../../../core/intent.js';
import { LIMITS } from '../../../core/limits.js';
import { FOR_AGENTS, word } from '../../../core/next-step.js';
import { decisiveOf, planOf, type Sent } from '../../../core/plan.js';
import { hasOutcome, type Request, type Tracking, trackPlan } from '../../../engine/index.js';
import { READS_WORLD } from '../../../tools/annotations.js';
import { type Context, defineTool, waitOptionsOf } from '../../../tools/tool.js';
import { assertVisible } from '../../../tools/visibility.js';
import { nextForPlan } from '../next-step.js';

const Input = z.strictObject({
  request_id: Id.describe('From build_swap_transaction.'),
  transaction_hashes: z
    .array(z.string().regex(/^0x[0-9a-fA-F]{64}$/, 'is not 0x and 64 hex digits'))
    .max(LIMITS.attemptsPerRequest)
    .default([])
    .describe('What the wallet sent, in any order. Those of earlier calls are remembered.'),
  wait_seconds: WaitSeconds,
});

function rowOf(intent: Intent, { step, hash, stage, inclusion }: Sent, isUnseen: boolean) {
  return {
    hash,
    index: step,
    purpose: planOf(intent).transactions[step]?.purpose,
    status: inclusion?.outcome ?? (isUnseen ? 'not_found' : 'pending'),
    final: stage === 'final',
    block_number: inclusion?.block.number,
    fee_paid: inclusion?.feePaid && formatAmount(inclusion.feePaid, feeOf(intent).decimals),
  };
}

/** The amount received, by the receipt. Undefined if unknown, as for a coin on a node with no past state. */
function received({ intent }: Request, sent: readonly Sent[]): string | undefined {
  const [wanted] = intent.inflows ?? [];
  const arrivals = decisiveOf(intent, sent)
    .flatMap(({ inclusion }) => inclusion?.moved ?? [])
    .filter(({ kind, to, asset }) => kind === 'transfer' && to === wanted?.to && asset === wanted.asset);
  if (!wanted || arrivals.length === 0) return undefined;
  return formatAmount(totalOf(arrivals), wanted.decimals);
}

export function trackingView({ request, sent, unseen }: Tracking, wording = FOR_AGENTS) {
  const { id, state, settled, intent } = request;
  const unchecked = unseen.filter((hash) => !sent.some((each) => each.hash === hash));
  const rows: (Partial<ReturnType<typeof rowOf>> & { hash: string })[] = [
    ...sent.map((each) => rowOf(intent, each, unseen.includes(each.hash))),
    ...unchecked.map((hash) => ({ hash, status: 'not_found' as const, final: false })),
  ];
  return {
    request_id: id,
    resumes: planOf(intent).resumes,
    state,
    final: settled,
    summary: intent.summary,
    transactions: rows,
    dest_amount_received: received(request, sent),
    next: word(nextForPlan(request, sent, unseen), wording),
  };
}

/** There is nothing to wait for once all that the wallet has sent so far is mined. */
const isAtRest = ({ request, sent, unseen }: Tracking) =>
  hasOutcome(request) ||
  (request.state === 'approved' &&
    unseen.every((hash) => sent.some((each) => each.hash === hash)) &&
    sent.every(({ step }) => sent.some((each) => each.step === step && each.inclusion)));

export async function followSwap(context: Context, input: z.output<typeof Input>) {
  const { engine, actor } = context;
  await assertVisible(context, input.request_id);
  const { until, signal } = waitOptionsOf(context, input.wait_seconds);
  const hashes = input.transaction_hashes.map((hash) => hash.toLowerCase());
  for (;;) {
    const tracking = await trackPlan(engine, actor, input.request_id, hashes);
    const leftMs = until - engine.clock.elapsed();
    if (isAtRest(tracking) || leftMs <= 0 || signal?.aborted) return tracking;
    const { pollMs } = context.planner.driverFor(tracking.request.intent).info;
    await engine.clock.sleep(Math.min(pollMs, leftMs), { signal });
  }
}

export const trackSwap = defineTool({
  name: 'track_swap',
  description:
    "Check that the transactions which the wallet sent are the plan's, and follow them to their receipts. The swap has succeeded only when state is confirmed.",
  input: Input,
  annotations: READS_WORLD,
  connectTokens: 'writing',
  errors: [
    'request_not_found',
    'plan_mismatch',
    'unsupported_chain',
    'chain_id_mismatch',
    'history_mismatch',
    'too_many_requests',
    'chain_unreachable',
  ],
  run: async (context, input) => trackingView(await followSwap(context, input)),
});
