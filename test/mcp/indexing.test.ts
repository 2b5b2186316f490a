import { readFileSync, writeFileSync } from 'node:fs';
import { ToolListChangedNotificationSchema } from '@modelcontextprotocol/sdk/types.js';
import { expect, onTestFinished, test, vi } from 'vitest';
import { FileStore } from '../../src/journal/file-store.js';
import { fixtureHome } from '../support/operator/fixture.js';
import { addPayments } from '../support/operator/payments.js';

// Enough for two checkpoints of a long replay, of five lines a payment.
const PAYMENTS = 4500;
let journal = null;

/** A long journal with no index, on a disk that stalls halfway through it until `resume` is called. */
async function stallingHome() {
  const home = fixtureHome();
  journal ??= await addPayments(home, PAYMENTS).then(() => readFileSync(home.journalFile));
  writeFileSync(home.journalFile, journal);
  const disk = { linesRead: 0 };
  const resumed = new Promise((resolve) => {
    disk.resume = resolve;
  });
  const { read } = FileStore.prototype;
  const spy = vi.spyOn(FileStore.prototype, 'read').mockImplementation(async function* (...range) {
    for await (const lines of read.apply(this, range)) {
      if (disk.linesRead > 11_000) await resumed;
      disk.linesRead += lines.length;
      yield lines;
    }
  });
  onTestFinished(() => spy.mockRestore());
  return { home, disk };
}

test('a server that is indexing lists its tools, tells a call how far it is, and then serves', async () => {
  const { home, disk } = await stallingHome();

  const server = await home.server();

  const changed = new Promise((resolve) =>
    server.client.setNotificationHandler(ToolListChangedNotificationSchema, resolve),
  );
  expect((await server.client.listTools()).tools.map(({ name }) => name)).toContain('pay');
  await expect.poll(() => disk.linesRead).toBeGreaterThan(11_000);
  const lastKey = { idempotencyKey: `payment-${PAYMENTS}`, brief: true };
  expect(await server.refusal('get_transaction_status', lastKey)).toMatchObject({
    code: 'indexing',
    message: expect.stringMatching(/has read [45]\d%/),
  });
  disk.resume();
  await changed;
  expect(await server.call('get_transaction_status', lastKey)).toMatchObject({ state: 'confirmed' });
  expect(server.stderr).toMatch(/Indexing the journal.*\d+%/);
});

test('one that is stopped meanwhile does not finish first, and the next goes on from its checkpoint', async () => {
  const { home, disk } = await stallingHome();
  const server = await home.server();
  await expect.poll(() => disk.linesRead).toBeGreaterThan(11_000);

  const closed = server.close();
  disk.resume();
  await closed;

  expect(disk.linesRead).toBeLessThan(5 * PAYMENTS);
  disk.linesRead = 0;
  await home.json(['account', 'list']);
  expect(disk.linesRead).toBeLessThan(3000);
});

test('a start that fails once it has indexed runs no tool', async () => {
  const { home, disk } = await stallingHome();
  const before = home.entries().length;
  home.configure('[policy."eip155:5"]');
  const server = await home.server();

  const creating = server.refusal('create_wallet');
  disk.resume();

  expect((await creating).code).toBe('policy_looser');
  await expect.poll(() => server.stderr).toContain('error: policy_looser');
  expect(home.entries()).toHaveLength(before);
});
