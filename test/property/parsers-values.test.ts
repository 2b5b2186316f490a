import { entropyToMnemonic } from '@scure/bip39';
import { wordlist } from '@scure/bip39/wordlists/english.js';
import canonicalize from 'canonicalize';
import fc from 'fast-check';
import { formatUnits, getAddress, parseUnits } from 'viem/utils';
import { describe, expect, test } from 'vitest';
import { parseAddress } from '../../src/chains/evm/address.js';
import { formatAmount, parseAmount } from '../../src/core/amounts.js';
import { canonicalJson } from '../../src/core/digest.js';
import { LIMITS } from '../../src/core/limits.js';
import { escapeText, scrub } from '../../src/core/text.js';
import { parseSecret } from '../../src/custody/secret.js';
import { inWholeUnits } from '../../src/tools/commands/units.js';
import { secretsOf } from '../../src/util/url-secrets.js';
import { anyText, hex, holds, outcome } from '../support/fuzz/holds.js';

const codeOf = (work) => outcome(work).error?.code;

describe('an amount', () => {
  const baseUnits = fc.oneof(fc.bigInt(0n, 10n ** 20n), fc.bigInt(0n, 2n ** 256n - 1n));
  const decimals = fc.nat(36);
  const numberLike = fc.string({ unit: fc.constantFrom(...'00112233459..,-+e_ x\n٣１'), maxLength: 8 });
  const ether = { id: 'eip155:1', native: { symbol: 'ETH', decimals: 18 } };

  test('is written as viem writes it, and read back exactly', () =>
    holds(
      fc.property(baseUnits, decimals, (amount, decimals) => {
        const text = formatAmount(amount, decimals);
        expect(text).toBe(formatUnits(amount, decimals));
        expect(parseAmount(text, decimals)).toBe(amount);
      }),
    ));

  test('is refused unless it is plain digits with at most one dot, and then means what viem says', () =>
    holds(
      fc.property(fc.oneof(numberLike, anyText()), (text) => {
        const isPlain = text.split('.').length <= 2 && text.split('.').every((part) => /^[0-9]+$/.test(part));
        if (isPlain) expect(parseAmount(text, 40)).toBe(parseUnits(text, 40));
        else expect(codeOf(() => parseAmount(text, 40))).toBe('invalid_amount');
      }),
      { numRuns: 3000 },
    ));

  test('is refused, never rounded or wrapped, if it is too fine or too large', () =>
    holds(
      fc.property(baseUnits, decimals, fc.bigInt(1n, 9n), (amount, decimals, digit) => {
        const tooFine = formatUnits(amount * 10n + digit, decimals + 1);
        const tooLarge = formatUnits(2n ** 256n + amount, decimals);
        for (const text of [tooFine, tooLarge])
          expect(codeOf(() => parseAmount(text, decimals))).toBe('invalid_amount');
      }),
    ));

  test('means the same in each of the units that the CLI takes, and nothing without one', () =>
    holds(
      fc.property(
        baseUnits,
        fc.constantFrom(['ETH', 18], ['eth', 18], ['ether', 18], ['native', 18], ['Gwei', 9], ['wei', 0]),
        fc.constantFrom('', ' ', '\xa0'),
        (wei, [unit, scale], gap) => {
          const number = formatUnits(wei, scale);
          expect(inWholeUnits(`${number}${gap}${unit}`, ether, '--amount')).toBe(formatUnits(wei, 18));
          for (const other of ['', 'BNB', 'k', `e3${unit}`, `,5${unit}`])
            expect(codeOf(() => inWholeUnits(`${number}${gap}${other}`, ether, '--amount'))).toBe(
              'invalid_amount',
            );
        },
      ),
    ));
});

describe('an address', () => {
  test('is read in one case or with its checksum, and in no other mixture of cases', () =>
    holds(
      fc.property(hex(20), fc.mixedCase(hex(20)), (digits, mixed) => {
        const address = getAddress(`0x${digits}`);
        for (const text of [address, `0x${digits}`, `0x${digits.toUpperCase()}`])
          expect(parseAddress(text, 'to')).toBe(address);
        const sound = [
          mixed.toLowerCase(),
          mixed.toUpperCase(),
          getAddress(`0x${mixed.toLowerCase()}`).slice(2),
        ];
        expect(codeOf(() => parseAddress(`0x${mixed}`, 'to'))).toBe(
          sound.includes(mixed) ? undefined : 'invalid_address',
        );
      }),
    ));

  test('is refused if anything is added or dropped, and a key given in its place is not echoed', () =>
    holds(
      fc.property(hex(32), fc.nat(41), anyText(3), (key, place, added) => {
        const address = `0x${key.slice(0, 40)}`;
        const [before, after] = [address.slice(0, place), address.slice(place)];
        for (const text of [`0x${key}`, before + after.slice(1), before + (added || ' ') + after]) {
          const { error } = outcome(() => parseAddress(text, 'to'));
          expect(error.code).toBe('invalid_address');
          expect(JSON.stringify(error)).not.toContain(key.slice(16, 24));
        }
      }),
    ));
});

describe('a pasted secret', () => {
  const mnemonic = fc
    .constantFrom(16, 20, 24, 28, 32)
    .chain(hex)
    .map((entropy) => entropyToMnemonic(Buffer.from(entropy, 'hex'), wordlist));
  const padding = fc.constantFrom('', ' ', '\n', '\r\n', '\ufeff');
  const gap = fc.constantFrom(' ', '  ', '\t', '\n', '\r\n', ', ', '\xa0', '\u3000', ' \u200b');

  test('gives the same mnemonic in any case and with any spacing', () =>
    holds(
      fc.property(fc.mixedCase(mnemonic), gap, padding, (words, gap, padding) => {
        const pasted = padding + words.replaceAll(' ', gap) + padding;
        expect(parseSecret(pasted)).toEqual({ type: 'mnemonic', value: words.toLowerCase() });
      }),
      { numRuns: 200 },
    ));

  test('gives the same private key with or without its prefix, unless it is out of range', () =>
    holds(
      fc.property(fc.mixedCase(hex(32)), fc.constantFrom('', '0x', '0X'), padding, (key, prefix, padding) => {
        // SEC 2, section 2.4.1: the order of secp256k1.
        const order = 0xfffffffffffffffffffffffffffffffebaaedce6af48a03bbfd25e8cd0364141n;
        const isInRange = BigInt(`0x${key}`) > 0n && BigInt(`0x${key}`) < order;
        expect(outcome(() => parseSecret(padding + prefix + key + padding))).toMatchObject(
          isInRange ? { value: { value: `0x${key.toLowerCase()}` } } : { error: { code: 'invalid_secret' } },
        );
      }),
      {
        examples: [
          ['0'.repeat(64), '', ''],
          ['f'.repeat(64), '', ''],
        ],
      },
    ));

  test('is refused with a word lost or mistyped, by an error that is the same whatever the words', () =>
    holds(
      fc.property(
        mnemonic,
        fc.nat(11),
        fc.constantFrom([], ['zzz'], ['zoo', 'zoo']),
        (text, place, instead) => {
          const words = text.split(' ');
          const refusal = (list) =>
            outcome(() => parseSecret(list.toSpliced(place, 1, ...instead).join(' '))).error;
          expect(refusal(words).code).toBe('invalid_secret');
          expect(refusal(words)).toEqual(refusal(words.map(() => 'abandon')));
        },
      ),
    ));

  test('that is neither is refused with a code', () =>
    holds(
      fc.property(anyText(200), (text) => {
        expect(codeOf(() => parseSecret(text))).toBe('invalid_secret');
      }),
    ));
});

describe('outside text', () => {
  const OBEYED = /[\p{Cc}\p{Cs}\u2028-\u202e\u2066-\u2069]/u;

  test('once escaped holds nothing that a terminal obeys, and JSON still reads as it did', () =>
    holds(
      fc.property(anyText(), (text) => {
        expect(escapeText(text)).not.toMatch(OBEYED);
        expect(JSON.parse(escapeText(JSON.stringify(text)))).toBe(text);
      }),
    ));

  test('once scrubbed is one short, printable line', () =>
    holds(
      fc.property(anyText(600), fc.array(anyText(8).filter(Boolean), { maxLength: 2 }), (text, secrets) => {
        const clean = scrub(text, secrets);
        expect(clean).not.toMatch(OBEYED);
        expect(clean.replace(/\\u[0-9a-f]{4}/g, '?').length).toBeLessThanOrEqual(LIMITS.outsideTextChars + 1);
      }),
    ));

  test("once scrubbed holds no key, and no credential of the node's URL however the node spelt it", () =>
    holds(
      fc.property(
        fc.tuple(fc.noBias(hex(6)), fc.constantFrom('', '-', '+', '/', '=', '$&', '(', '*', 'é'), hex(32)),
        fc.constantFrom(
          'https://n.example/v2/KEY',
          'https://n.example/?key=KEY',
          'https://user:KEY@n.example',
        ),
        fc.constantFrom(String, encodeURIComponent, (text) => text.toUpperCase()),
        anyText(60),
        ([digits, mark, key], template, spell, noise) => {
          const token = `${digits}${mark}${digits}`;
          const url = new URL(template.replace('KEY', encodeURIComponent(token)));
          const clean = scrub([spell(token), url.href, key].join(noise), secretsOf(url)).toLowerCase();
          expect(clean).not.toContain(digits);
          expect(clean).not.toContain(key.slice(0, 32));
        },
      ),
    ));
});

test("a digest's JSON is what RFC 8785's own implementation writes", () =>
  holds(
    fc.property(
      fc.jsonValue({ stringUnit: 'binary' }),
      fc.dictionary(fc.nat(20).map(String), fc.nat()),
      (value, numbered) => {
        const given = { absent: undefined, value, numbered };
        expect(canonicalJson(given)).toBe(canonicalize(given));
      },
    ),
  ));

test('half a character has no digest, and text that only spells its escape has', () => {
  for (const half of ['\ud800', 'a\\\udfff']) expect(() => canonicalJson({ half })).toThrow();
  expect(canonicalJson('\\ud800')).toBe(canonicalize('\\ud800'));
});
