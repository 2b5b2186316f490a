import { DOLLAR_NAMES } from '../../../config/dollars.js';
import type { ChainNames } from '../../../core/driver.js';
import { invalidArgument } from '../../../core/errors.js';
import { scrub } from '../../../core/text.js';
import { assetNamed } from '../../../tools/commands/units.js';

/** The tokens that a sum in a currency may be paid in. */
const CURRENCIES = [
  { pattern: /^(\$|us\$|usd|dollars?)$/i, tokens: DOLLAR_NAMES },
  { pattern: /^(€|eur|euros?)$/i, tokens: ['EURC'] },
];

const NO_UNIT =
  /^(amount|total|value|sum|payment|invoice|net|gross|due|to|pay|payable|owed|in|of|incl|excl|including|excluding|after|before|vat|tax)$/i;

const shown = (text: string) => JSON.stringify(scrub(text));

/** Undefined unless the text is the coin, a named token or an address. */
function assetIn(text: string, info: ChainNames): string | undefined {
  const token = info.tokens?.find(({ name, address }) =>
    [name, address].some((each) => each.toLowerCase() === text.toLowerCase()),
  );
  if (token) return token.name;
  return assetNamed(text, info) === 'native' ? 'native' : /^0x/i.test(text) ? text : undefined;
}

/** The one asset that all of a row's units name. A currency names none, and must fit the one that is paid. */
export function assetOf(units: readonly string[], byDefault: string | undefined, info: ChainNames): string {
  const asset =
    units.map((unit) => assetIn(unit, info)).find(Boolean) ??
    (byDefault && (assetIn(byDefault, info) ?? byDefault));
  const fits = (unit: string) =>
    CURRENCIES.find(({ pattern }) => pattern.test(unit))?.tokens.some(
      (name) => name.toLowerCase() === asset?.toLowerCase(),
    ) ?? assetIn(unit, info) === asset;
  if (!asset)
    throw invalidArgument(
      units[0] === undefined
        ? 'It names no asset. Add a column for that, or give --asset.'
        : `It names no asset that ${info.id} has, only ${shown(units[0])}. Correct that, or give --asset for a currency.`,
    );
  const misfit = units.find((unit) => !fits(unit));
  if (misfit === undefined) return asset;
  throw invalidArgument(
    `Its amount is in ${shown(misfit)}, and its asset is ${shown(asset)}. Waybill converts nothing.`,
  );
}

/** The units in a heading such as "Amount (USDC)". A word that is not understood may be one too, so it is refused. */
export function unitsOfHeading(heading: string, info: ChainNames): string[] {
  const words = heading
    .split(/[\s()[\]_,/:*-]+/)
    .map((word) => word.replace(/\.$/, ''))
    .filter((word) => word && !NO_UNIT.test(word));
  const strange = words.find(
    (word) => !assetIn(word, info) && !CURRENCIES.some(({ pattern }) => pattern.test(word)),
  );
  if (strange === undefined) return words;
  throw invalidArgument(
    `The heading ${shown(heading)} may give the amounts a unit, ${shown(strange)}, that is no asset on ${info.id}.`,
    'Waybill converts nothing. If the amounts are whole units of the asset, call the column "Amount".',
  );
}
