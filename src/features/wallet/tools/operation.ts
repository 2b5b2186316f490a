import * as z from 'zod';
import type { ChainInfo } from '../../../core/driver.js';
import { DEFAULT_TOLERANCE_BPS, type Operation } from '../../../core/intent.js';
import { LIMITS } from '../../../core/limits.js';
import type { State } from '../../../engine/state/state.js';
import { isOffered } from '../../../policy/calls.js';
import { isChainOn } from '../../../policy/policy.js';
import { Amount, Asset } from '../../../tools/fields.js';
import { DEFAULT_SLIPPAGE_BPS, MAX_SLIPPAGE_BPS } from '../../swap/terms.js';

export const ToleranceBps = z.int().min(0).max(500);

const Address = z.string().max(128);
const asset = Asset.describe('"native", or a token\'s name or address.');
const amount = Amount.describe('Decimal string in whole units, such as "0.25".');
const data = z
  .string()
  .max(2 + 2 * LIMITS.calldataBytes)
  .describe(
    'Hex: the calldata of a contract_call, or the creation code of a deploy. Their amount is native.',
  );

const toleranceBps = ToleranceBps.optional().describe(
  `How far token amounts may drift before signing. Default ${DEFAULT_TOLERANCE_BPS}.`,
);

/** What `simulate_transaction` takes. A field means the same in each, since they are listed as one object. */
export const WalletOperation = z.discriminatedUnion('type', [
  z.strictObject({ type: z.literal('transfer'), asset, to: Address, amount, toleranceBps }),
  z.strictObject({
    type: z.literal('approve'),
    asset,
    spender: Address.describe('For approve: who may take exactly the amount. "0" revokes.'),
    amount,
  }),
  z.strictObject({
    type: z.literal('contract_call'),
    to: Address,
    data,
    amount: amount.optional(),
    toleranceBps,
  }),
  z.strictObject({
    type: z.literal('deploy'),
    data,
    amount: amount.optional(),
    gas: z.string().max(10).optional().describe('For deploy: a gas limit in place of the estimate.'),
  }),
  z.strictObject({
    type: z.literal('swap'),
    asset,
    amount,
    forAsset: Asset.describe('For swap: the asset to buy with the amount of asset.'),
    slippageBps: z
      .int()
      .min(0)
      .max(MAX_SLIPPAGE_BPS)
      .optional()
      .describe(`For swap: how far below the quote the output may be. Default ${DEFAULT_SLIPPAGE_BPS}.`),
  }),
]);

/** The journal holds every field as a string. */
export function toOperation(given: z.infer<typeof WalletOperation>): Operation {
  const fields =
    given.type === 'swap' ? { ...given, slippageBps: given.slippageBps ?? DEFAULT_SLIPPAGE_BPS } : given;
  const texts = Object.entries(fields).flatMap(([name, value]) =>
    value === undefined ? [] : [[name, `${value}`]],
  );
  return Object.fromEntries(texts);
}

/** Those of a chain's types that its policy or an operator could allow. */
export const typesOn = ({ policy, operators }: State, { id, operationTypes }: ChainInfo): string[] =>
  operationTypes.filter(
    (type) => isChainOn(policy, id) && isOffered(policy.chains[id], type, operators.size > 0),
  );

/** Some clients refuse a schema with alternatives, so the types that are offered are listed as one object. */
export function listedOperation(isListed: (type: string) => boolean): z.ZodObject {
  const offered = WalletOperation.options.filter(({ shape }) => isListed(shape.type.value));
  const shapes = offered.map(({ shape }): Record<string, z.ZodType> => shape);
  const isRequired = (name: string) =>
    shapes.every((shape) => shape[name]?.safeParse(undefined).success === false);
  const fields = shapes
    .flatMap((shape) => Object.entries(shape))
    .map(([name, field]) => [name, isRequired(name) ? field : field.optional()]);
  return z.strictObject({
    ...Object.fromEntries(fields),
    type: z.enum(offered.map(({ shape }) => shape.type.value)),
  });
}
