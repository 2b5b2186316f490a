import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'csv-parse/sync';
import { join as shellJoin } from 'shlex';
import { expect, test } from 'vitest';
import { BIN, makeHome } from '../support/home.js';
import { blocksOf, follow, startDev } from '../support/manual.js';

test('month-end goes as its page says: one approval, a kill, and each of 60 invoices paid once', {
  timeout: 240_000,
}, async () => {
  const home = makeHome();
  const shell = await startDev(home);
  const output = await follow(blocksOf('docs/month-end.md'), {
    ...shell,
    cwd: process.cwd(),
    env: { ...shell.env, TMPDIR: home.root },
    // The kill must reach the process itself, and not the shell function that stands in for the reader.
    instead: { 'waybill requests approve': shellJoin([process.execPath, BIN, 'requests', 'approve']) },
  });
  expect(output).toMatch(/1 operator approval|operator approvals? +1\b/i);

  const folder = join(
    home.root,
    readdirSync(home.root).find((name) => name.startsWith('tmp.')),
  );
  const [paid, statement] = ['paid.csv', 'statement.csv'].map((name) =>
    parse(readFileSync(join(folder, name)), { columns: true }),
  );
  const sent = statement.filter(({ type, assetName }) => type === 'out' && assetName === 'USDC');
  const essence = ({ invoice, transactionId, payee }) => `${invoice} ${payee} ${transactionId}`;
  expect(sent.map(essence).sort()).toEqual(paid.map(essence).sort());
  expect(new Set(sent.map(({ invoice }) => invoice)).size).toBe(60);
  expect(statement.filter(({ type }) => type === 'fee')).toHaveLength(60);
  expect(statement.filter(({ type }) => type === 'unexplained' || type === 'warning')).toEqual([]);
});
