import type { Setting } from '../../core/driver.js';
import { invariant, WaybillError } from '../../core/errors.js';
import type { Step } from './codec.js';
import { effects } from './effects.js';
import { askedOf, type TokenMovement } from './erc20.js';
import type { Node } from './node.js';

export function askedBy(signer: string, call: Step): TokenMovement {
  const asked = askedOf(signer, call);
  invariant(asked, "the call is a token's transfer or approve");
  return asked;
}

/** Runs a token's own `transfer` or `approve`. */
export async function rehearseTokenCall(node: Node, signer: string, call: Step, { listedAssets }: Setting) {
  const { kind, asset, to } = askedBy(signer, call);
  const found = await effects(node, signer, [call], {
    tokens: listedAssets,
    payee: kind === 'transfer' ? to : undefined,
  });
  if (
    found.outflows.some(
      (each) => each.asset !== asset || each.kind !== kind || (kind === 'allowance' && each.to !== to),
    )
  ) {
    throw new WaybillError('simulation_failed', {
      message: `Asked for one ${kind}, the token ${asset} also moves or approves something else of this account's.`,
      hint: 'Nothing was signed. Do not trust this token.',
    });
  }
  const isNamed = node.network.tokens.some(({ address }) => address === asset);
  return { ...found, isBlind: !found.gasUsed && !isNamed };
}
