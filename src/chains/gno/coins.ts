export const UGNOT = 'ugnot';
export const GNOT_DECIMALS = 6;

const COIN = /^(\d{1,19})\s*([a-z/][a-z0-9_.:/-]{2,})$/;
const MAX_AMOUNT = 2n ** 63n - 1n;

export type Coins = ReadonlyMap<string, bigint>;

/** Undefined if it is not a list of distinct coins. Zero amounts are dropped, since the chain refuses them. */
export function parseCoins(text: string): Coins | undefined {
  const coins = new Map<string, bigint>();
  for (const part of text.trim() === '' ? [] : text.split(',')) {
    const [, digits, denom] = COIN.exec(part.trim()) ?? [];
    if (digits === undefined || denom === undefined || coins.has(denom) || BigInt(digits) > MAX_AMOUNT)
      return undefined;
    coins.set(denom, BigInt(digits));
  }
  return new Map([...coins].filter(([, amount]) => amount > 0n));
}

/** The node respells coins before it checks a signature, so only this spelling signs correctly. */
export function formatCoins(coins: Coins): string {
  return [...coins.keys()]
    .sort()
    .map((denom) => `${coins.get(denom)}${denom}`)
    .join(',');
}

/** Empty if the text is not a list of coins. */
export const coinsIn = (text = ''): Coins => parseCoins(text) ?? new Map();

export const ugnotIn = (text: string | undefined): bigint => coinsIn(text).get(UGNOT) ?? 0n;

export const ugnot = (amount: bigint | string): string => `${amount}${UGNOT}`;
