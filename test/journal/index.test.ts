import { cpSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { newHome, REGISTRY } from '../../src/app/product.js';
import { timeline } from '../../src/console/views/history.js';
import { Engine } from '../../src/engine/engine.js';
import { INDEX_EDITION } from '../../src/engine/ledger/checkpoint.js';
import { linesAfter, pageOf } from '../../src/engine/ledger/history.js';
import { keyLink } from '../../src/engine/state/links.js';
import { indexFolder } from '../../src/journal/index/folder.js';
import { inspectJournal } from '../../src/queries/inspection.js';
import { replayRequest } from '../../src/queries/story.js';
import { systemClock } from '../../src/util/timers.js';
import { FIXTURE, fixtureHome } from '../support/operator/fixture.js';
import { readLines, writeLines } from '../support/operator/journal-file.js';
import { addPayments, payment } from '../support/operator/payments.js';
import { snapshotOf } from '../support/simulation/audit.js';

const PAYMENTS = 30;

const rootOf = (home) => `${home.journalFile}.index`;
const folderOf = (home) => join(rootOf(home), INDEX_EDITION);
const runsOf = (home) =>
  readdirSync(folderOf(home))
    .filter((name) => name.endsWith('.run'))
    .map((name) => join(folderOf(home), name));
const change = (file, edit) => writeFileSync(file, edit(readFileSync(file, 'latin1')), 'latin1');

/** An engine on the home's files, which counts the lines that it reads. */
async function open(home, { indexed = true, everyLines = 2 } = {}) {
  const opened = { reports: [], linesRead: 0 };
  const files = newHome(home.env, () => {});
  const store = await files.storage();
  const read = store.read.bind(store);
  store.read = async function* (from, to) {
    for await (const lines of read(from, to)) {
      opened.linesRead += lines.length;
      yield lines;
    }
  };
  const engine = await Engine.open({
    registry: REGISTRY,
    store,
    vault: files.vault(store),
    index: indexed ? { files: indexFolder(rootOf(home), INDEX_EDITION), everyLines } : undefined,
    drivers: [],
    clock: systemClock,
    report: (message) => opened.reports.push(message),
  });
  onTestFinished(() => engine.close());
  return Object.assign(opened, {
    engine,
    ledger: engine.ledger,
    state: () => engine.read(snapshotOf),
    close: () => engine.close(),
  });
}

async function indexedHome() {
  const home = fixtureHome();
  await addPayments(home, PAYMENTS);
  await (await open(home)).close();
  return home;
}

const replayed = async (home) => (await open(home, { indexed: false })).state();

/** Records a new request, which the fixture's time lets go no further. */
const simulate = ({ ledger }, key) => {
  const [{ request, event }] = payment(0, key);
  return ledger.commit({ kind: 'cli' }, (commit) => commit.record(request, event).id);
};

test('a start reads one line of an indexed journal, and has the state of a full replay', async () => {
  const home = await indexedHome();
  const started = await open(home);

  expect(started.linesRead).toBe(1);
  expect(await started.state()).toEqual(await replayed(home));
  await expect(simulate(started, 'payment-7')).rejects.toThrow('reuses an idempotency key');
  expect(started.reports).toEqual([]);
  for (const file of [...runsOf(home), join(folderOf(home), 'checkpoint')])
    expect(statSync(file).mode & 0o777).toBe(0o600);
});

const HARMS = {
  deleted: (home) => rmSync(rootOf(home), { recursive: true }),
  'short of a run': (home) => rmSync(runsOf(home)[0]),
  'cut in a run': (home) => change(runsOf(home)[0], (text) => text.slice(0, -100)),
  'rid of a key': (home) => {
    for (const run of runsOf(home)) change(run, (text) => text.replace('key payment-7\n', 'key payment-6~'));
  },
  'cut in its checkpoint': (home) => change(join(folderOf(home), 'checkpoint'), (text) => text.slice(0, -1)),
  'given another operator': (home) =>
    change(join(folderOf(home), 'checkpoint'), (text) => text.replace('treasurer', 'intruder!')),
  "another history's": async (home) => cpSync(rootOf(await indexedHome()), rootOf(home), { recursive: true }),
  'ahead of a journal that was put back': (home) =>
    writeLines(home.journalFile, readLines(home.journalFile).slice(0, -12)),
  'at other positions than a journal that gained CRLF': (home) =>
    change(home.journalFile, (text) => text.replaceAll('\n', '\r\n')),
};

test.each(Object.keys(HARMS))('an index that is %s is not believed, and is built again', async (name) => {
  const home = await indexedHome();
  await HARMS[name](home);
  const started = await open(home);

  await expect(simulate(started, 'payment-7')).rejects.toThrow('reuses an idempotency key');
  expect(started.linesRead).toBeGreaterThan(5 * PAYMENTS);
  expect(await started.state()).toEqual(await replayed(home));
  // The vault sealed these two, so they show that the journal once had other lines.
  const isEvidence = /another history|put back/.test(name);
  expect(await started.ledger.read(({ frozen }) => frozen?.cause)).toBe(
    isEvidence ? 'rolled_back' : undefined,
  );
  await started.close();
  expect((await open(home)).linesRead).toBe(isEvidence ? 2 : 1);
});

test('a decision that shared its append with a failed look-up is not written, and can be repeated', async () => {
  const home = await indexedHome();
  HARMS['rid of a key'](home);
  const { ledger, reports } = await open(home);
  const freeze = () =>
    ledger.commit({ kind: 'cli' }, (commit) => commit.act({ type: 'Frozen', cause: 'asked' }));
  const length = home.entries().length;

  const [frozen, found] = await Promise.allSettled([
    freeze(),
    ledger.read((state) => {
      // Even a caller that swallows the error is not told that the key is unused.
      try {
        return state.archive.resolve(keyLink('payment-7'));
      } catch {
        return undefined;
      }
    }),
  ]);

  expect(frozen.reason.code).toBe('io_error');
  expect(found.value).toMatch(/^[0-9a-f-]{36}$/);
  expect(home.entries()).toHaveLength(length);
  expect(reports).toEqual([expect.stringContaining('being built again')]);
  await freeze();
  expect(home.entries()).toHaveLength(length + 1);
});

test('processes share one index, and write it again if it is deleted under them', async () => {
  const home = await indexedHome();
  const both = [await open(home), await open(home)];
  const deny = async (opened, key) => {
    const id = await simulate(opened, key);
    await opened.ledger.commit({ kind: 'cli' }, (commit) =>
      commit.record(id, { type: 'Rejected', reason: 'No.' }),
    );
  };

  for (let round = 0; round < 40; round++) {
    if (round === 15) rmSync(rootOf(home), { recursive: true, maxRetries: 5 });
    await Promise.all(both.map((opened, index) => deny(opened, `key ${round} ${index}`)));
  }

  const expected = await replayed(home);
  for (const opened of both) expect(await opened.state()).toEqual(expected);
  for (const opened of both) await opened.close();
  const started = await open(home);
  expect(started.linesRead).toBeLessThan(5 * PAYMENTS);
  expect(await started.state()).toEqual(expected);
  expect(runsOf(home).length).toBeLessThan(10);
});

test('an index that cannot be written is reported once, and stops nothing', async () => {
  const home = fixtureHome();
  writeFileSync(rootOf(home), '');
  const started = await open(home);
  for (const key of ['a', 'b', 'c']) await simulate(started, key);

  expect(await started.state()).toEqual(await replayed(home));
  await started.close();
  expect(started.reports).toEqual([expect.stringContaining('ENOTDIR')]);
});

test('searches, timelines and the latest lines are had without a replay', async () => {
  const home = await indexedHome();
  const started = await open(home);
  const { engine, ledger } = started;
  const rejected = (summary, state) => (summary.state === 'rejected' ? state.request(summary.id) : undefined);
  const { requests } = await pageOf(engine, rejected, { size: 5 });
  expect(requests.map(({ intent }) => intent.idempotencyKey)).toEqual(['rejected']);

  const length = home.entries().length;
  const latest = [];
  for await (const lines of linesAfter(engine, length - 3))
    latest.push(...lines.map(({ entry }) => entry.seq));
  expect(latest.slice(-3)).toEqual([length - 2, length - 1, length]);
  expect(started.linesRead).toBeLessThan(70);

  for (const key of Object.keys(FIXTURE.states)) {
    const id = FIXTURE.entry(key).request;
    const { transitions } = await inspectJournal(
      newHome(home.env, () => {}),
      (source) => replayRequest(source, id),
    );
    const { lines } = await timeline(engine, await ledger.read((state) => state.request(id)));
    expect(lines).toEqual(transitions.map(({ event: _event, ...line }) => line));
  }
});

test('damage behind the checkpoint is found by journal verify, which then stops every command', async () => {
  const home = fixtureHome();
  await addPayments(home, 100);
  await home.json(['account', 'list']);
  expect(runsOf(home)).toHaveLength(1);
  const lines = readLines(home.journalFile);
  writeLines(
    home.journalFile,
    lines.with(99, lines[99].replace('"tester"', '"jester"').replace('engine', 'enjine')),
  );

  await home.json(['account', 'list']);
  expect(await home.refusal(['journal', 'verify'])).toMatchObject({ code: 'journal_damaged', line: 100 });
  expect(await home.refusal(['account', 'list'])).toMatchObject({ code: 'journal_damaged', line: 100 });
});
