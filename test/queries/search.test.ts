import { expect, test } from 'vitest';
import { FIXTURE, fixtureHome } from '../support/operator/fixture.js';

const { entry, entries, accounts, states } = FIXTURE;

// Anything but a line ending that a terminal would obey.
const CONTROL = /(?!\n)[\p{Cc}\p{Bidi_Control}]/u;

const audit = (...args) => fixtureHome().json(['audit', ...args]);

async function printed(...args) {
  const { code, stdout, stderr } = await fixtureHome().run(args);
  expect(code, stderr).toBe(0);
  return stdout;
}

test('export gives a row for each request, refusals included, with exact amounts and the fees paid', async () => {
  const rows = (await printed('audit', 'export', '--format', 'jsonl'))
    .trimEnd()
    .split('\n')
    .map((line) => JSON.parse(line));
  const byKey = Object.fromEntries(rows.map((row) => [row.idempotencyKey, row]));

  expect(rows.map(({ idempotencyKey, state }) => [idempotencyKey, state])).toEqual(Object.entries(states));
  expect(byKey).toMatchObject({
    paid: {
      requestId: entry('paid').request,
      memo: entry('paid').event.intent.memo,
      amount: '0.010000000000000001',
      amountBaseUnits: '10000000000000001',
      feePaid: '0.000039375',
    },
    approved: { askedBy: 'mcp:test-agent', approvedBy: 'treasurer' },
    pending: { pending: '0.04' },
    rejected: { reason: 'wrong invoice', requested: entry('rejected').event.intent.operation.amount },
    denied: { failureCode: 'policy_denied', policyRule: 'assets.native.per_transaction' },
    replaced: { replacedBy: entry('replaced', 'Finalized').event.inclusion.hash },
  });
  expect(rows.filter(({ feePaid }) => feePaid).map(({ idempotencyKey }) => idempotencyKey)).toEqual([
    'paid',
    'approved',
    'cancelled',
    'reverted',
    '@by-hand',
  ]);
});

test('in a spreadsheet a formula stays text, and a memo stays in its cell', async () => {
  const csv = await printed('audit', 'export', '--format', 'csv');
  const [header, ...rows] = csv.trimEnd().split('\n');
  const cellsOf = (row) => row.match(/(?<=^|,)("([^"]|"")*")?(?=,|$)/g);

  expect(header).toMatch(/^"requestId","createdAt",/);
  expect(rows.map((row) => cellsOf(row).length)).toEqual(
    Object.keys(states).map(() => cellsOf(header).length),
  );
  for (const cell of [`"'=cmd()"`, `"' +SUM(A1)"`, `"'@by-hand"`, '"0.010000000000000001"'])
    expect(rows.flatMap(cellsOf)).toContain(cell);
  expect(csv).not.toMatch(CONTROL);
});

test.for([
  [['audit', 'tail', '--lines', '100']],
  [['audit', 'grep', 'invoice 17']],
  [['audit', 'export', '--format', 'jsonl']],
  [['replay', entry('paid').request]],
])('escape codes in a memo stay text in %j', async ([command]) => {
  const text = await printed(...command);

  expect(text).toContain(String.raw`\n\u001b[2J\u202eforged`);
  expect(text).not.toMatch(CONTROL);
});

test.for([
  ['account', ['--account', accounts[1].accountId], ['@by-hand']],
  ['address, in any case', ['--account', accounts[1].addresses.evm.toLowerCase()], ['@by-hand']],
  ['chain', ['--chain', 'eip155:1337'], ['@by-hand']],
  ['kind of actor', ['--actor', 'cli'], ['@by-hand', 'expired']],
  ['operator', ['--actor', 'treasurer'], ['approved']],
  ['state and actor', ['--state', 'failed', '--actor', 'mcp:test-agent'], ['denied', 'reverted']],
  ['time', ['--since', entry('rejected').time, '--until', entry('withdrawn').time], ['rejected', 'denied']],
])('export filters by %s', async ([_by, filter, keys]) => {
  const { requests } = await audit('export', ...filter);

  expect(requests.map(({ idempotencyKey }) => idempotencyKey)).toEqual(keys);
});

test('tail and grep show the lines that match, acts and refusals included', async () => {
  const types = async (...args) => (await audit(...args)).entries.map(({ type }) => type);

  expect(await types('tail', '--lines', '2')).toEqual(['Frozen', 'Unfrozen']);
  expect(await types('tail', '--actor', 'treasurer')).toEqual(['Approved', 'Unfrozen']);
  expect((await audit('grep', 'PER_TRANSACTION', '--state', 'failed')).entries).toMatchObject([
    { seq: entry('denied').seq, idempotencyKey: 'denied' },
  ]);
  expect(await types('grep', '^dr.ll$', '--regex')).toEqual(['Frozen']);
  expect(await types('grep', '^dr.ll$')).toEqual([]);
  expect(await types('grep', 'assets.native.ask_above = 0.1')).toEqual(['PolicyApplied']);
});

test('a filter that could mean several things is refused, and does not just match nothing', async () => {
  const home = fixtureHome();
  for (const filter of [
    ['--state', 'paid'],
    ['--since', '2026-01-01T09:00'],
  ])
    expect(await home.refusal(['audit', 'export', ...filter])).toMatchObject({ exit: 2 });
});

test('tail --follow prints lines as they are written', async () => {
  const home = fixtureHome();
  const { child, output, done } = home.start(['audit', 'tail', '--lines', '1', '--follow']);
  await expect.poll(() => output.stdout).toContain('Unfrozen');

  await home.json(['freeze', '--reason', 'seen live']);

  await expect
    .poll(() => output.stdout)
    .toMatch(new RegExp(`^${entries.length + 1} .*Frozen +"?seen live`, 'm'));
  child.kill('SIGINT');
  expect(await done).toMatchObject({ code: 130 });
});
