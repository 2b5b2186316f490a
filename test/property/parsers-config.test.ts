import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { stringify } from 'smol-toml';
import { formatEther, parseEther } from 'viem/utils';
import { expect, test } from 'vitest';
import { CONFIG_SCHEMA, settingsFrom } from '../../src/app/product.js';
import { readConfigFile } from '../../src/config/config-file.js';
import { tempFolder } from '../support/folders.js';
import { hex, holds, outcome, slipped, slips } from '../support/fuzz/holds.js';

const VARIABLE = 'CRYPTO_MCP_TRANSFER_POLICY';
const SECRET = '9f3c1a7be2d84c06a5b19e7d30f6c842';

const some = (fields, requiredKeys = []) => fc.record(fields, { requiredKeys, noNullPrototype: true });
const byChain = (section) =>
  fc.dictionary(fc.constantFrom('eip155:1', 'eip155:8453', 'eip155:31337'), section, { minKeys: 1 });
const amount = fc.bigInt(0n, 10n ** 24n).map((wei) => formatEther(wei));
const positive = fc.integer({ min: 1, max: 30 });

const policies = byChain(
  some({
    max_fee: amount,
    accounts: fc.array(fc.uuid({ version: 7 }), { maxLength: 2 }),
    recipients: fc.array(
      hex(20).map((digits) => `0x${digits}`),
      { maxLength: 3 },
    ),
    assets: some({ native: some({ per_transaction: amount, per_day: amount, ask_above: amount }) }),
  }),
);

const configs = some(
  {
    lock_timeout_seconds: positive,
    chains: byChain(
      some(
        {
          rpc_url: fc.constantFrom(
            `https://node.example/v2/${SECRET}`,
            `http://user:${SECRET}@node.example/`,
          ),
          fee_mode: fc.constantFrom('eip1559', 'legacy'),
          confirmations: positive,
          send_window: positive,
        },
        ['rpc_url'],
      ),
    ),
    policy: policies,
  },
  ['chains', 'policy'],
);

/** Reads the bytes of a config.toml as a start does. */
function reader() {
  const file = join(tempFolder(), 'config.toml');
  return (bytes) => {
    writeFileSync(file, bytes);
    return outcome(() => settingsFrom(readConfigFile(file, CONFIG_SCHEMA), {}));
  };
}

const fromVariable = (text) => outcome(() => settingsFrom({}, { [VARIABLE]: text }));

function expectDiscreet({ error }) {
  if (!error) return;
  expect(['invalid_config', 'newer_format', 'foreign_format']).toContain(error.code);
  for (const part of SECRET.match(/.{8}/g)) expect(JSON.stringify(error)).not.toContain(part);
}

test('every setting and every bound in config.toml is read as it was written', () => {
  const read = reader();
  const wei = (ether) => ether && `${parseEther(ether)}`;
  const set = (list) => list && [...new Set(list)].sort();
  return holds(
    fc.property(configs, (config) => {
      const { chains, policy, lockTimeoutMs } = read(stringify(config)).value;

      expect(lockTimeoutMs).toBe((config.lock_timeout_seconds ?? 10) * 1000);
      for (const [id, written] of Object.entries(config.chains)) {
        const { rpcUrls, feeMode, sendWindow } = chains.find(({ chainId }) => id === `eip155:${chainId}`);
        const { confirmations } = policy.depths[id] ?? {};
        expect({ rpc_url: `${rpcUrls}`, fee_mode: feeMode, send_window: sendWindow, confirmations }).toEqual(
          written,
        );
      }
      expect(Object.keys(policy.rules.chains)).toEqual(Object.keys(config.policy));
      for (const [id, { max_fee, accounts, recipients, assets }] of Object.entries(config.policy)) {
        const native = assets?.native && {
          decimals: 18,
          perTransaction: wei(assets.native.per_transaction),
          perDay: wei(assets.native.per_day),
          askAbove: wei(assets.native.ask_above),
        };
        expect(policy.rules.chains[id]).toEqual({
          feeDecimals: 18,
          maxFee: wei(max_fee),
          accounts: set(accounts),
          recipients: set(recipients),
          assets: assets && { native },
        });
      }
    }),
    { numRuns: 200 },
  );
});

test('a byte order mark and CRLF change nothing, and UTF-16 is refused by name', () => {
  const read = reader();
  return holds(
    fc.property(
      configs,
      fc.constantFrom('', '\ufeff'),
      fc.constantFrom('\n', '\r\n'),
      (config, mark, ending) => {
        const saved = mark + stringify(config).replaceAll('\n', ending);
        expect(JSON.stringify(read(saved))).toBe(JSON.stringify({ value: read(stringify(config)).value }));
        for (const bytes of [Buffer.from(saved, 'utf16le'), Buffer.from(saved, 'utf16le').swap16()])
          expect(read(bytes).error).toMatchObject({
            code: 'invalid_config',
            message: expect.stringContaining('UTF-16'),
          });
      },
    ),
    { numRuns: 100 },
  );
});

test.each([
  ['version =\u00a01\n', 'no-break'],
  ['version = 1\r\n\u00a0\u00a0lock_timeout_seconds = 5\r\n', 'no-break'],
  ['# mine\rversion = 1\r', 'carriage return'],
  ['```toml\nversion = 1\n```\n', 'backticks'],
  ['[policy.\u201ceip155:1\u201d]\r\n', 'straight double quotes'],
])('the hint for %j names the cause', (text, cause) => {
  expect(reader()(text).error).toMatchObject({
    code: 'invalid_config',
    hint: expect.stringContaining(cause),
  });
});

test("a slip in the variable's JSON is not put down to mcp-wallet", () => {
  expect(fromVariable('{"eip155:1":{"max_fee":"1",}}').error).toMatchObject({
    code: 'invalid_config',
    message: expect.stringContaining('trailing commas'),
  });
});

test('a policy means the same in the variable as in config.toml', () => {
  const read = reader();
  return holds(
    fc.property(policies, fc.constantFrom(0, 2), (policy, indent) => {
      const { value } = fromVariable(JSON.stringify(policy, null, indent));
      expect(value.policy).toEqual(read(stringify({ policy })).value.policy);
    }),
    { numRuns: 100 },
  );
});

test('a misspelt name is refused, never ignored', () => {
  const read = reader();
  return holds(
    fc.property(configs, fc.nat(), fc.constantFrom('s', '_'), (config, choice, extra) => {
      const text = stringify(config);
      const names = [...text.matchAll(/^\w+(?= =)|(?<=^\[)\w+|(?<=\.)(assets|native)/gm)];
      const { index, 0: name } = names[choice % names.length];
      const end = index + name.length;
      expect(read(text.slice(0, end) + extra + text.slice(end)).error?.code).toBe('invalid_config');
    }),
  );
});

test('a slip anywhere in config.toml is read or refused with a code, and never shows the key in a URL', () => {
  const read = reader();
  return holds(
    fc.property(configs, slips, (config, slip) => expectDiscreet(read(slipped(stringify(config), slip)))),
    { numRuns: 1500 },
  );
});

test('a secret pasted in the place of any value is not shown', () => {
  const read = reader();
  const pasted = fc.constantFrom(SECRET, `"${SECRET}"`, `["${SECRET}"]`, `"wss://node.example/${SECRET}"`);
  return holds(
    fc.property(configs, fc.nat(), pasted, (config, choice, secret) => {
      const lines = stringify(config).split('\n');
      const settings = lines.filter((line) => line.includes(' = '));
      const line = settings[choice % settings.length];
      const result = read(lines.with(lines.indexOf(line), line.replace(/= .*/, `= ${secret}`)).join('\n'));
      expect(result.error?.code).toBe('invalid_config');
      expectDiscreet(result);
    }),
  );
});

test.for(['[chains.URL]', '[chains."eip155:1"]\nURL = 1'])(
  'a URL written as a name in %j is not shown',
  (text) => {
    const result = reader()(text.replace('URL', `"https://node.test/${SECRET}"`));

    expect(result.error?.code).toBe('invalid_config');
    expectDiscreet(result);
  },
);

test('a policy variable that is cut short, or is something else, is refused and not shown', () =>
  holds(
    fc.property(policies, fc.nat(), fc.jsonValue({ maxDepth: 2 }), (policy, place, other) => {
      const text = JSON.stringify(policy);
      const misplaced = { 'eip155:1': { max_fee: SECRET } };
      for (const value of [
        text.slice(0, place % text.length),
        SECRET,
        ...[[other, SECRET], misplaced].map((each) => JSON.stringify(each)),
      ]) {
        const result = fromVariable(value);
        expect(result.error).toBeDefined();
        expectDiscreet(result);
      }
    }),
  ));
