import { routeOf } from '../../chains/gno/connection.js';
import { otherChain } from '../../chains/gno/node.js';
import { assertFreshBlock } from '../../core/freshness.js';
import type { Probe, UsedLane } from '../../tools/probe.js';
import { systemClock } from '../../util/timers.js';
import type { GnoContext } from './context.js';
import { chainOf, type Profile } from './profiles/profile.js';

/** A built-in profile's node is checked only if this home has written through it. */
export function gnoProbes(gno: GnoContext, lanes: readonly UsedLane[]): Probe[] {
  const isUsed = ({ rpcUrl }: Profile) => lanes.some(({ route }) => route === routeOf(rpcUrl));
  const profiles = gno.profiles().filter((profile) => profile.source !== 'built-in' || isUsed(profile));
  return profiles.map((profile) => ({
    name: `${chainOf(profile)}, profile ${profile.name}`,
    async run() {
      const { chainId, head } = await gno.query(profile, (client) => client.status());
      if (chainId !== profile.chainId) throw otherChain(profile.chainId, chainId);
      const chain = { id: chainOf(profile), blocksOnDemand: gno.makesBlocksOnDemand(profile) };
      assertFreshBlock(chain, head, systemClock.now());
      return { head };
    },
  }));
}
