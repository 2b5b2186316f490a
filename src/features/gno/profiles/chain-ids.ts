import { WaybillError } from '../../../core/errors.js';
import { scrub } from '../../../core/text.js';

const WELL_FORMED = /^[a-z0-9]([a-z0-9._-]{0,62}[a-z0-9])?$/;
const KNOWN = /^(dev|test-?\d+|onyx-1|sapphire-1|topaz-1)$/;
const NEVER = /^(gnoland|staging$)/;

/** `testnets` are those that the user has listed. Listing a mainnet id there does not let it in. */
export function assertAllowedChainId(id: string, testnets: readonly string[]): void {
  if (!WELL_FORMED.test(id)) {
    throw new WaybillError('chain_id_malformed', {
      message: 'The chain id is malformed.',
      hint: 'An id has up to 64 lower-case letters, digits, dots, hyphens and underscores, such as "test11".',
      chain_id: scrub(id.slice(0, 64)),
    });
  }
  if (NEVER.test(id)) {
    throw new WaybillError('chain_forbidden', {
      message: `"${id}" is the id of a mainnet, betanet or staging chain.`,
      hint: 'Waybill works on development chains and testnets only, and no setting changes that.',
      chain_id: id,
    });
  }
  if (KNOWN.test(id) || testnets.includes(id)) return;
  throw new WaybillError('chain_forbidden', {
    message: `"${id}" is not the id of a development chain or a known testnet.`,
    hint: `If it is a testnet, the user lists it in config.toml, as \`testnets = ["${id}"]\` under \`[gno]\`, and restarts the server. No tool can do that.`,
    chain_id: id,
  });
}
