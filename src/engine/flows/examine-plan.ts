import type { ChainView } from '../../core/chain-view.js';
import type { Depths } from '../../core/driver.js';
import { WaybillError } from '../../core/errors.js';
import type { Intent } from '../../core/intent.js';
import type { Inclusion } from '../../core/outcomes.js';
import { planOf, type Sent } from '../../core/plan.js';
import { depthOf } from '../lanes/depth.js';

export interface PlanFindings {
  sent: Sent[];
  /** The hashes that the node does not have. One that was never seen could not be checked either. */
  unseen: string[];
}

function mismatch({ requestId }: Intent, hash: string, problem: string): WaybillError {
  return new WaybillError('plan_mismatch', {
    message: `Transaction ${hash} ${problem}.`,
    hint: 'None of these hashes was recorded. Check the hash and the request id. If both are right, the wallet sent something else: tell the user.',
    requestId,
    hash,
  });
}

async function stepOf(view: ChainView, intent: Intent, hash: string): Promise<number> {
  const { signer } = intent.lane;
  for (const [step, call] of planOf(intent).transactions.entries()) {
    if (await view.makes(hash, signer, call)) return step;
  }
  throw mismatch(intent, hash, `is not one of the plan's, sent by ${signer}`);
}

/** A node that lacks a block may only be lagging. Another block in its place is a reorg. */
async function inclusionOf(
  view: ChainView,
  intent: Intent,
  { hash, step }: Pick<Sent, 'hash' | 'step'>,
  earlier: Inclusion | undefined,
): Promise<Inclusion | 'doubtful' | undefined> {
  const standing = earlier && (await view.blockStatus(earlier.block, intent.block));
  if (standing === 'canonical') return earlier;
  if (standing && standing !== 'orphaned') return 'doubtful';
  const { transactions } = planOf(intent);
  const inflows = step === transactions.length - 1 ? intent.inflows : undefined;
  const inclusion = await view.inclusion(hash, { ...intent, call: transactions[step] ?? {}, inflows });
  if (!inclusion) return undefined;
  return (await view.blockStatus(inclusion.block, intent.block)) === 'canonical' ? inclusion : undefined;
}

/** Reads what the chain says of a plan's known transactions, and of further hashes. It has no effects. */
export async function examinePlan(
  view: ChainView,
  depths: Depths,
  { intent, sent: known = [] }: { intent: Intent; sent?: readonly Sent[] },
  hashes: readonly string[],
): Promise<PlanFindings> {
  // Finality is read before any block is checked against the chain, so a reorg in between cannot pass as final.
  const finalHeight = depths.finalDepth === undefined ? await view.finalHeight() : undefined;

  async function examine(hash: string): Promise<{ hash: string; sent?: Sent; isOnNode: boolean }> {
    const earlier = known.find((each) => each.hash === hash);
    if (earlier?.stage === 'final') return { hash, sent: earlier, isOnNode: true };
    const isOnNode = await view.holds(hash);
    if (!earlier && !isOnNode) return { hash, isOnNode };
    const step = earlier?.step ?? (await stepOf(view, intent, hash));
    const inclusion = await inclusionOf(view, intent, { hash, step }, earlier?.inclusion);
    if (inclusion === 'doubtful') return { hash, sent: earlier, isOnNode: true };
    if (!inclusion) return { hash, sent: { step, hash, stage: 'pending' }, isOnNode };
    // An approval of the same amount has the same bytes, whichever plan it was for.
    if (!earlier && inclusion.block.number <= intent.block.number)
      throw mismatch(intent, hash, 'was mined before the plan was made');
    const { deep, final } = depthOf(inclusion.block, view.head, depths, finalHeight);
    const stage = deep ? (final ? 'final' : 'confirmed') : 'included';
    return { hash, sent: { step, hash, stage, inclusion }, isOnNode: true };
  }

  const all = await Promise.all([...new Set([...known.map(({ hash }) => hash), ...hashes])].map(examine));
  return {
    sent: all.flatMap(({ sent }) => sent ?? []).sort((one, other) => one.step - other.step),
    unseen: all.filter(({ isOnNode }) => !isOnNode).map(({ hash }) => hash),
  };
}
