import * as z from 'zod';
import { KNOWN_CHAIN_IDS, rulesFor } from './evm/rules.js';

const CAIP_2 = /^[-a-z0-9]{3,8}:[-_.a-zA-Z0-9]{1,64}$/;

/** What people call a chain, where that is not its full name. "Mainnet" is left out, since every chain has one. */
export const SHORT_NAMES = {
  optimism: 10,
  bsc: 56,
  bnb: 56,
  'bsc-testnet': 97,
  anvil: 31337,
  arbitrum: 42161,
};

const slugOf = (name: string) =>
  name
    .trim()
    .toLowerCase()
    .replace(/[\s_-]+/g, '-');

const IDS = new Map([
  ...KNOWN_CHAIN_IDS.map((id) => [slugOf(rulesFor(id).name), id] as const),
  ...Object.entries(SHORT_NAMES),
]);

/** The shortest name of each chain that has one. */
export const CHAIN_NAMES = KNOWN_CHAIN_IDS.map((id) =>
  [...IDS.keys()].filter((name) => IDS.get(name) === id).reduce((a, b) => (b.length < a.length ? b : a)),
);

/** The CAIP-2 id of a chain that is given by its name or its EVM chain id. Any other text is returned as it is. */
export function chainNamed(text: string): string {
  const id = /^[1-9]\d{0,14}$/.test(text) ? text : IDS.get(slugOf(text));
  return id === undefined ? text : `eip155:${id}`;
}

export const Chain = z
  .string()
  .max(80)
  .overwrite(chainNamed)
  .refine(
    (id) => CAIP_2.test(id),
    'is neither a known name, such as "base", nor a CAIP-2 id, such as "eip155:1"',
  );
