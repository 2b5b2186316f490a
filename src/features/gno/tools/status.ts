import { hasCode } from '../../../core/errors.js';
import { scrub } from '../../../core/text.js';
import { READS_WORLD } from '../../../tools/annotations.js';
import { Unreachable } from '../../../util/http-client.js';
import { trustOf } from '../../../util/url-policy.js';
import { type GnoContext, gnoOf } from '../context.js';
import type { Profile } from '../profiles/profile.js';
import { type FaucetLimits, faucetLimits } from '../services/faucet.js';
import { envelope } from './envelope.js';
import { lines } from './pages.js';
import { defineGnoTool } from './tool.js';

/** A node that does not answer is reported in the result, and is not an error. */
export async function nodeStatus(gno: GnoContext, profile: Profile) {
  try {
    const { chainId, head, time } = await gno.query(profile, (node) => node.status());
    return {
      node_chain_id: scrub(chainId),
      chain_id_mismatch: chainId !== profile.chainId,
      height: head.number,
      block_time: time.toISOString(),
    };
  } catch (error) {
    if (!hasCode(error, 'chain_unreachable')) throw error;
    return { height_error: error.message, hint: error.hint };
  }
}

async function faucetStatus(profile: Profile): Promise<{ faucet?: FaucetLimits; faucet_error?: string }> {
  if (!profile.faucetServiceUrl) return {};
  try {
    return { faucet: await faucetLimits(profile.faucetServiceUrl, trustOf(profile.source)) };
  } catch (error) {
    if (error instanceof Unreachable || hasCode(error, 'url_forbidden'))
      return { faucet_error: error.message };
    throw error;
  }
}

export const gnoStatus = defineGnoTool({
  name: 'gno_status',
  description:
    "Check a profile: its node's chain id, height and block time, and its faucet's limits. A node or faucet that does not answer is reported, and is not an error.",
  input: {},
  annotations: READS_WORLD,
  connectTokens: 'all',
  errors: ['unknown_profile'],
  async run(context, profile) {
    const [node, faucet] = await Promise.all([nodeStatus(gnoOf(context), profile), faucetStatus(profile)]);
    return {
      profile: profile.name,
      chain_id: profile.chainId,
      rpc_url: profile.rpcUrl,
      ...node,
      ...faucet,
      untrusted_fields: ['node_chain_id', 'height_error', 'faucet_error'],
    };
  },
  present({ untrusted_fields: _, chain_id_mismatch, hint, faucet, ...entries }) {
    const body = lines(
      ...Object.entries(entries).map(([name, value]) => value !== undefined && `${name}: ${value}`),
      faucet &&
        `faucet: ${faucet.grant_ugnot}ugnot a grant, ${faucet.per_address.max} per address every ${faucet.per_address.window_seconds} s`,
    );
    const mismatch = `Chain id mismatch: the node does not report "${entries.chain_id}". Reads describe another chain, and nothing will be signed.`;
    const text = lines(envelope('status', entries.profile, body), chain_id_mismatch && mismatch, hint);
    return { text, structured: true };
  },
});
