import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { concat, keccak256, stringToHex } from 'viem/utils';
import { expect, test } from 'vitest';
import { REGISTRY } from '../../../src/app/product.js';
import { memoryArchive } from '../../../src/engine/state/archive.js';
import { gateFailures } from '../../../src/engine/state/gate.js';
import { gateKey, State } from '../../../src/engine/state/state.js';
import { DEFAULT_CHECKS } from '../../../src/features/node/gate/checks.js';
import { judgeReport, readInitcode, readReport } from '../../../src/features/node/gate/evidence.js';
import { COUNTER, gateFixture } from '../../support/counter.js';
import { tempFolder } from '../../support/folders.js';

const recorded = (name) => readFileSync(gateFixture(name), 'utf8');
const judge = (id, report, initcode = '0x00', chain = 'eip155:40204') =>
  judgeReport(
    id,
    Buffer.from(typeof report === 'string' || Buffer.isBuffer(report) ? report : JSON.stringify(report)),
    { chain, initcode },
  );

const forge = recorded('forge-passed.json');
const aderyn = (high, listed) => ({
  issue_count: { high, low: 0 },
  high_issues: { issues: Array(listed).fill({}) },
});
const medusa = [
  '\u001b[32m⇾\u001b[0m fuzz: elapsed:       0s, calls:          0 (     0/sec), seq/s:      0',
  '\u001b[32m⇾\u001b[0m fuzz: elapsed:       3s, calls: \u001b[1m     12000\u001b[0m (  4000/sec), seq/s:     40',
  '⇾ Transaction test limit reached, halting now...',
  '⇾ [PASSED] Property Test: Counter.property_grows()',
  '⇾ Test summary: \u001b[32m1\u001b[0m test(s) passed, 0 test(s) failed',
].join('\r\n');
const run = (input, transaction = {}, receipt = {}) => ({
  transaction: { hash: '0x01', input, to: null, chainId: '0x9d0c', ...transaction },
  receipt: { transactionHash: '0x01', status: '0x1', contractAddress: '0x02', gasUsed: '0x10', ...receipt },
});

test.each([
  ['forge_tests', true, '2 of 3 tests passed', forge],
  ['forge_tests', true, '2 of 3 tests passed', `\ufeff${forge}\r\n`],
  ['forge_tests', true, '2 of 3 tests passed', Buffer.from(`\ufeff${forge}`, 'utf16le')],
  ['forge_tests', false, '1 of 5 tests failed', recorded('forge-failed.json')],
  ['forge_tests', false, 'found no tests', recorded('forge-none.txt')],
  ['forge_tests', false, 'No test passed', forge.replaceAll('Success', 'Skipped')],
  ['forge_tests', false, 'unknown status', forge.replace('Success', 'Flaky')],
  ['forge_tests', false, 'not the whole', forge.slice(0, 500)],
  ['forge_tests', false, 'not the whole', { verdict: 'READY', pass: true }],
  ['slither', true, '0 of 0 findings', recorded('slither-clean.json')],
  ['slither', true, '0 of 0 findings', recorded('slither-clean.sarif')],
  ['slither', false, '1 of 3 findings', recorded('slither-high.json')],
  ['slither', false, '1 of 3 findings', recorded('slither-high.sarif')],
  ['slither', false, 'did not finish', { success: false, error: 'no solc', results: {} }],
  ['slither', false, 'neither', { success: true, results: { printers: [] } }],
  ['slither', false, 'neither', recorded('slither-clean.sarif').replace('"Slither"', '"Other"')],
  ['aderyn', true, '0 of 0 findings', aderyn(0, 0)],
  ['aderyn', false, '1 of 1 findings', aderyn(1, 1)],
  ['aderyn', false, 'counts 0 High issues and lists 1', aderyn(0, 1)],
  ['aderyn', false, 'not Aderyn', {}],
  ['medusa', true, 'over 12000 calls', medusa],
  ['medusa', false, 'made 9999 calls', medusa.replace('12000', '9999')],
  ['medusa', false, 'tests failed', medusa.replace('PASSED', 'FAILED')],
  ['medusa', false, 'before its limit', medusa.replace('limit reached', '')],
  ['medusa', false, 'no test summary', medusa.slice(0, -30)],
  ['medusa', false, 'more than one run', medusa + medusa],
  ['fork_dry_run', true, 'It deployed', run('0x00')],
  ['fork_dry_run', false, 'exactly this code', run('0x0000')],
  ['fork_dry_run', false, 'another chain', run('0x00', { chainId: '0x1' })],
  ['fork_dry_run', false, 'another transaction', run('0x00', { hash: '0x03' })],
  ['fork_dry_run', false, 'reverted', run('0x00', {}, { status: '0x0' })],
])('%s passes: %s, with "%s"', (id, pass, reason, report) => {
  expect(judge(id, report)).toMatchObject({ pass, reason: expect.stringContaining(reason) });
});

test("a number in the range of Citrate's precompiles counts only as an address, and only there", () => {
  const passes = (code, chain) => judge('fork_dry_run', run(code, { chainId: null }), code, chain).pass;
  const [call, jump, insideAPush] = ['0x6101205afa', '0x61012056', '0x646101205afa'];
  expect([call, `0x73${'0'.repeat(36)}1002`].map((code) => passes(code))).toEqual([false, false]);
  expect([jump, insideAPush, COUNTER].map((code) => passes(code))).toEqual([true, true, true]);
  expect(passes(call, 'eip155:1')).toBe(true);
});

test('a report that is missing or too large fails its check, and code that is none is refused', async () => {
  const path = join(tempFolder(), 'report');
  expect(judgeReport('forge_tests', await readReport(path), {})).toMatchObject({
    pass: false,
    reason: expect.stringContaining('ENOENT'),
  });
  writeFileSync(path, forge.padEnd(8 * 1024 * 1024 + 1));
  expect(judgeReport('forge_tests', await readReport(path), {})).toMatchObject({
    pass: false,
    reason: expect.stringContaining('8 MiB'),
  });
  for (const code of [
    '0x',
    '0x123',
    '0x60__$lib$__',
    `0x${'00'.repeat(65_537)}`,
    gateFixture('forge-passed.json'),
  ])
    await expect(readInitcode(code)).rejects.toMatchObject({ code: 'invalid_arguments' });
});

test("the hashes are Citrate's, and READY does not outlive the chain's history", async () => {
  const { initcodeHash, compiler, bindingHash } = await readInitcode(gateFixture('Counter.json'), '0x07');
  expect(initcodeHash).toBe(keccak256(`${COUNTER}07`));
  expect(bindingHash).toBe(
    keccak256(concat([stringToHex('citrate.deploygate.v1'), initcodeHash, keccak256(stringToHex(compiler))])),
  );

  const code = { chain: 'eip155:40204', initcodeHash, genesis: '0x01' };
  const state = new State(REGISTRY, memoryArchive());
  state.gate.set(gateKey(code), { ...code, required: ['forge_tests'], items: [judge('forge_tests', forge)] });
  expect(gateFailures(state, code)).toEqual([]);
  expect(gateFailures(state, { ...code, genesis: '0x02' })).toMatchObject([{ id: 'chain' }]);
  expect(gateFailures(state, { ...code, chain: 'eip155:1' }, DEFAULT_CHECKS)).toHaveLength(2);
});
