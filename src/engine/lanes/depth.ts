import type { Depths } from '../../core/driver.js';
import type { Block } from '../../core/intent.js';

/** Whether a block has its confirmations, and whether it is final. `finalHeight` is the node's finalized height. */
export function depthOf(
  block: Block,
  head: Pick<Block, 'number'>,
  depths: Depths,
  finalHeight: number | undefined,
) {
  const depth = Math.max(head.number - block.number, 0) + 1;
  return {
    deep: depth >= depths.confirmations,
    final: depths.finalDepth === undefined ? block.number <= (finalHeight ?? -1) : depth >= depths.finalDepth,
  };
}
