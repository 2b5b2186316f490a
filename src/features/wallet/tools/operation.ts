import * as z from 'zod';
import type { ChainInfo } from '../../../core/driver.js';
import { invariant } from '../../../core/errors.js';
import { Operation } from '../../../core/intent.js';
import type { Kind, Registry, State } from '../../../engine/index.js';
import { isOffered } from '../../../policy/kind-rules.js';
import { isChainOn } from '../../../policy/policy.js';
import type { WalletKind } from '../../../tools/wallet-kind.js';

const isWalletKind = (kind: Kind): kind is WalletKind => 'args' in kind;

/** The kinds that simulate_transaction takes, from every feature. */
export const walletKinds = ({ kinds }: Registry): WalletKind[] => [...kinds.values()].filter(isWalletKind);

/** The schema of an operation of any of these kinds. */
export function operationOf(kinds: readonly WalletKind[]) {
  const [first, ...others] = kinds.map(({ args }) => args);
  invariant(first, 'the wallet has a kind of write');
  return z.discriminatedUnion('type', [first, ...others]);
}

/** The journal holds every field as a string. */
export const toOperation = (given: object) =>
  Operation.parse(
    Object.fromEntries(
      Object.entries(given).flatMap(([name, value]) =>
        value === undefined ? [] : [[name, Array.isArray(value) ? JSON.stringify(value) : `${value}`]],
      ),
    ),
  );

/** The operation types on a chain that its policy or an operator could allow. */
export const typesOn = (state: State, { id, operationTypes }: ChainInfo): string[] =>
  operationTypes.filter(
    (type) =>
      isChainOn(state.policy, id) &&
      isOffered(state.kindOf({ type }), state.policy.chains[id], state.operators.size > 0),
  );

/** Some clients refuse a schema with alternatives, so the kinds that are offered are listed as one object. */
export function listedOperation(offered: readonly WalletKind[]): z.ZodObject {
  const shapes = offered.map(({ args }): Record<string, z.ZodType> => args.shape);
  const isRequired = (name: string) =>
    shapes.every((shape) => shape[name]?.safeParse(undefined).success === false);
  const fields = shapes
    .flatMap((shape) => Object.entries(shape))
    .map(([name, field]) => [name, isRequired(name) ? field : field.optional()]);
  return z.strictObject({ ...Object.fromEntries(fields), type: z.enum(offered.map(({ name }) => name)) });
}
