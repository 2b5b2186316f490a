import type { SimulationOptions } from '../../core/driver.js';
import { invariant, WaybillError } from '../../core/errors.js';
import type { CallData } from './call.js';
import { effects, ODD_TOKEN_HINT } from './effects.js';
import { decodeTokenCall, type TokenMovement } from './erc20.js';
import type { DryRun } from './kinds.js';
import type { Node } from './node.js';
import { formatFlow } from './tokens.js';

export function requireTokenCall(signer: string, call: CallData): TokenMovement {
  const asked = decodeTokenCall(signer, call);
  invariant(asked, "the call is a token's transfer or approve");
  return asked;
}

/** Runs a token's own `transfer` or `approve`. */
export async function dryRunTokenCall(
  node: Node,
  signer: string,
  call: CallData,
  options: SimulationOptions,
): Promise<DryRun> {
  const { kind, asset, to } = requireTokenCall(signer, call);
  const { oddities = [], ...found } = await effects(node, signer, [call], {
    tokens: options.listedAssets,
    payee: kind === 'transfer' ? to : undefined,
    acceptsOddities: options.hasOperator,
  });
  // A token with two addresses does the same at both. No honest one turns a transfer into an allowance, or names a spender.
  const isDishonest = found.outflows.some(
    (each) => each.kind !== kind || (kind === 'allowance' && each.to !== to),
  );
  const others = found.outflows.filter((each) => each.asset !== asset);
  if (isDishonest || (others.length > 0 && !options.hasOperator)) {
    throw new WaybillError('simulation_failed', {
      message: `Asked for one ${kind}, the token ${asset} also moves or approves something else of this account's.`,
      hint: isDishonest ? 'Nothing was signed. Do not trust this token.' : ODD_TOKEN_HINT,
    });
  }
  const warnings = [
    ...oddities,
    ...others.map(
      (each) => `The token ${asset} also makes one ${kind} of ${formatFlow(each)} to ${each.to}.`,
    ),
  ];
  const isNamed = node.network.tokens.some(({ address }) => address === asset);
  return {
    ...found,
    warnings: [...found.warnings, ...warnings],
    concerns: warnings.length > 0 ? ['odd_token'] : [],
    isBlind: !found.gasUsed && !isNamed,
    runsCode: false,
  };
}
