import { routeOf } from '../../chains/gno/connection.js';
import { otherChain } from '../../chains/gno/node.js';
import { assertFreshBlock } from '../../core/freshness.js';
import type { Probe, UsedLane } from '../../tools/probe.js';
import { systemClock } from '../../util/timers.js';
import type { GnoContext } from './context.js';
import { chainOf } from './profiles/profile.js';

/** A built-in profile is dialled only if this home has written through it. */
export function gnoProbes(gno: GnoContext, lanes: readonly UsedLane[]): Probe[] {
  return gno
    .profiles()
    .filter(
      ({ source, rpcUrl }) => source !== 'built-in' || lanes.some(({ route }) => route === routeOf(rpcUrl)),
    )
    .map((profile) => ({
      name: `${chainOf(profile)}, profile ${profile.name}`,
      async run() {
        const { chainId, head } = await gno.query(profile, (client) => client.status());
        if (chainId !== profile.chainId) throw otherChain(profile.chainId, chainId);
        assertFreshBlock(
          { id: chainOf(profile), blocksOnDemand: gno.makesBlocksOnDemand(profile) },
          head,
          systemClock.now(),
        );
        return { head };
      },
    }));
}
