import { createHash } from 'node:crypto';
import { appendFileSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { createWaybill } from '../../dist/index.js';
import { PAID, startFaultyWorld } from '../support/faults/world.js';
import { useBinary } from '../support/in-process.js';
import { approvalOf, startWorld } from '../support/world.js';

const tornFiles = ({ path }) =>
  readdirSync(path)
    .filter((name) => name.includes('.torn-'))
    .map((name) => join(path, name));

describe('a journal that is cut in its last line', () => {
  test('at any byte has the tail set aside and reported, and work goes on', async () => {
    const { server, agent, chain, home, events, payments } = await startFaultyWorld();
    const { requestId } = await agent.send('invoice');
    await server.close();
    await chain.mine();
    expect(events().at(-1)).toBe('Broadcast');
    const whole = readFileSync(home.journalFile);
    const lineStart = whole.lastIndexOf('\n', -2) + 1;

    for (let end = lineStart + 1; end < whole.length; end++) {
      writeFileSync(home.journalFile, whole.subarray(0, end));
      const reports = [];
      const waybill = await createWaybill({
        // A crash that tears a line comes before that line is marked.
        env: { ...home.env, WAYBILL_MARKS_DIR: join(home.root, `marks-${end}`) },
        watch: false,
        report: (text) => reports.push(text),
      });
      const status = await waybill.getTransactionStatus({ requestId });
      await waybill.close();

      const [aside] = tornFiles(home);
      expect(status).toMatchObject(PAID);
      expect(reports).toEqual([expect.stringContaining(aside)]);
      expect(readFileSync(aside, 'utf8')).toBe(whole.toString('utf8', lineStart, end));
      rmSync(aside);
    }

    expect(await home.json(['journal', 'verify'])).toMatchObject({ ok: true, transactions: 1 });
    expect(await payments()).toBe(1);
  });

  test('under a running server is mended by it', async () => {
    const { server, home, pay } = await startFaultyWorld();

    appendFileSync(home.journalFile, '{"v":1,"seq":');

    expect(await pay('invoice')).toMatchObject(PAID);
    expect(server.stderr).toContain(tornFiles(home)[0]);
    expect(await home.json(['journal', 'verify'])).toMatchObject({ ok: true, unfinishedTailBytes: 0 });
  });
});

/** What someone without the journal's key can do: make every hash follow again. */
function rechain(lines) {
  const mended = [];
  for (const line of lines) {
    const prev = mended.length > 0 && createHash('sha256').update(mended.at(-1)).digest('hex');
    mended.push(prev ? line.replace(/"prev":"\w+"/, `"prev":"${prev}"`) : line);
  }
  return mended;
}

const edit = (lines, at) => lines.with(at, lines[at].replace('"test-agent"', '"best-agent"'));

// Each gives the damaged lines. `at` is the index of a line in the middle, and the one to be named.
test.each([
  ['edited', edit],
  ['dropped', (lines, at) => lines.toSpliced(at, 1)],
  ['repeated', (lines, at) => lines.toSpliced(at, 0, lines[at - 1])],
  ['reordered', (lines, at) => lines.toSpliced(at, 2, lines[at + 1], lines[at])],
  ['forged, with every later hash mended', (lines, at) => rechain(edit(lines, at))],
])('a line that is %s is named by journal verify, and signing stops', async (_, damage) => {
  const { server, agent, home, proxy, recipient, events, pay } = await startFaultyWorld();
  await pay('paid');
  const simulated = await agent.simulate('unsigned');
  const at = events().indexOf('Approved');
  const lines = readFileSync(home.journalFile, 'utf8').trimEnd().split('\n');

  writeFileSync(home.journalFile, `${damage(lines, at).join('\n')}\n`);

  const named = { code: 'journal_damaged', line: at + 1 };
  const send = ['transfer', 'send', '--to', recipient, '--amount', '0.01native', '--yes'];
  expect(await home.refusal(['journal', 'verify'])).toMatchObject({ ...named, exit: 1 });
  expect(await home.refusal(send)).toMatchObject(named);
  expect(await server.refusal('execute_transaction', approvalOf(simulated))).toMatchObject({
    code: 'journal_damaged',
  });
  expect(proxy.sent()).toHaveLength(1);
});

test('a forged last line stops a running server with no need of journal verify', async () => {
  const { server, agent, home, proxy } = await startFaultyWorld();
  const simulated = await agent.simulate('invoice');
  const lines = readFileSync(home.journalFile, 'utf8').trimEnd().split('\n');
  const last = JSON.parse(lines.at(-1));
  const event = { type: 'Approved', digest: simulated.preflight.intentDigest, approval: { by: 'caller' } };
  const forged = rechain([...lines, JSON.stringify({ ...last, seq: last.seq + 1, event })]).at(-1);

  appendFileSync(home.journalFile, `${forged}\n`);

  expect(await server.refusal('execute_transaction', approvalOf(simulated))).toMatchObject({
    code: 'journal_damaged',
    line: last.seq + 1,
  });
  expect(proxy.sent()).toEqual([]);
});

test('lines that go while a server runs stop every process, until they are back', async () => {
  const { home, agent } = await startWorld();
  const before = readFileSync(home.journalFile);
  await agent.send('rent', { waitSeconds: 25 });
  const whole = readFileSync(home.journalFile);

  writeFileSync(home.journalFile, before);
  await expect(agent.send('rent')).rejects.toThrow('journal_damaged');
  await agent.server.close();

  // Damage of another kind, found and undone meanwhile, must not make the loss forgotten.
  for (const text of [`${before}junk\n`, before]) {
    writeFileSync(home.journalFile, text);
    expect(await home.refusal(['journal', 'verify'])).toMatchObject({ code: 'journal_damaged' });
  }
  expect(await home.refusal(['account', 'list'])).toMatchObject({ code: 'journal_damaged' });
  writeFileSync(home.journalFile, whole);
  expect(await home.json(['journal', 'verify'])).toMatchObject({ ok: true, requests: 1 });
  await home.json(['account', 'list']);
});

test('an older copy does not lift a stop that journal verify made while a server ran', async () => {
  const { home, agent } = await startWorld();
  const before = readFileSync(home.journalFile);
  await agent.send('rent', { waitSeconds: 25 });
  const whole = readFileSync(home.journalFile, 'utf8');
  writeFileSync(home.journalFile, whole.replace('"test-agent"', '"best-agent"'), { flag: 'r+' });
  expect(await home.refusal(['journal', 'verify'])).toMatchObject({ code: 'journal_damaged' });
  await expect(agent.send('rent')).rejects.toThrow('journal_damaged');
  await agent.server.close();

  writeFileSync(home.journalFile, before);
  expect((await home.refusal(['journal', 'verify'])).message).toContain('since been lost');
  writeFileSync(home.journalFile, whole);
  expect(await home.json(['journal', 'verify'])).toMatchObject({ ok: true, requests: 1 });
});

test('lines that went are noticed even if others have taken their place', async () => {
  useBinary();
  const { home, agent } = await startWorld();
  const before = readFileSync(home.journalFile);
  await agent.simulate('rent');
  const { length } = readFileSync(home.journalFile);

  process.kill(agent.server.pid, 'SIGSTOP');
  writeFileSync(home.journalFile, before);
  while (readFileSync(home.journalFile).length <= length) await home.json(['account', 'create']);
  process.kill(agent.server.pid, 'SIGCONT');

  await expect(agent.send('rent')).rejects.toThrow('journal_damaged');
  expect(await home.refusal(['journal', 'verify'])).toMatchObject({ code: 'journal_damaged' });
});
