import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { PassThrough } from 'node:stream';
import { expect, test } from 'vitest';
import { LIMITS } from '../../src/core/limits.js';
import { serveStdio } from '../../src/mcp/stdio.js';
import { longPing, startWire } from '../support/fuzz/wire.js';
import { makeHome } from '../support/home.js';
import { INITIALIZE, message, REVISION, stateless } from '../support/serve-here.js';
import { startWorld } from '../support/world.js';

const callLine = (id, name, input, revision) =>
  stateless(id, 'tools/call', { name, arguments: input }, revision).line;

const parsed = (stdout) =>
  stdout
    .trimEnd()
    .split('\n')
    .map((line) => JSON.parse(line));

/** The replies to these lines, by id. */
async function repliesTo(home, lines) {
  const { stdout } = await home.start(['mcp'], { stdin: `${lines.join('\n')}\n` }).done;
  return Object.fromEntries(parsed(stdout).map((reply) => [reply.id, reply]));
}

test.for([
  ['nothing', []],
  ['a handshake', [INITIALIZE]],
  ['a discovery', [stateless(0, 'server/discover').line]],
  ['a call in the new revision', [callLine(0, 'list_accounts')]],
])('after %s, a call is answered in the revision that it names, or takes no effect', async ([, opening]) => {
  const home = makeHome();
  const create = (label, revision) => callLine(label, 'create_wallet', { label }, revision);

  const replies = await repliesTo(home, [
    ...opening,
    create('future', '2099-01-01'),
    create('past', '2025-06-18'),
    create('number', 2026),
    create('new'),
    create('late', '2099-01-01'),
    create('malformed').replace('clientCapabilities":{}', 'clientCapabilities":1'),
    message('old', 'tools/call', { name: 'create_wallet', arguments: { label: 'old' } }),
  ]);

  const unsupported = { error: { code: -32022, data: { supported: [REVISION] } } };
  expect(replies).toMatchObject({
    future: unsupported,
    past: unsupported,
    late: unsupported,
    number: { error: { code: -32602 } },
    malformed: { error: { code: -32602 } },
    new: { result: { resultType: 'complete' } },
  });
  expect(replies.old.result).not.toHaveProperty('resultType');
  const { accounts } = await home.json(['account', 'list']);
  expect(accounts.map(({ label }) => label).sort()).toEqual(['new', 'old']);
});

test('on the new revision, bad lines are answered, a cancelled call is not, and one that waits is when stdin closes', async () => {
  const world = await startWorld();
  const { requestId } = await world.agent.simulate('invoice-1');
  const wait = (id) => callLine(id, 'get_transaction_status', { requestId, waitSeconds: LIMITS.waitSeconds });
  const wire = await startWire(world.home);

  await wire.send(wait(1), wait(2), '{', longPing(3, LIMITS.messageBytes + 1));
  await wire.send(message(undefined, 'notifications/cancelled', { requestId: 1 }));

  expect(await wire.finish()).toMatchObject([
    { id: null, error: { code: -32700 } },
    { id: 3, error: { code: -32600 } },
    { id: 2, result: { resultType: 'complete', structuredContent: { state: 'simulated' } } },
  ]);
});

test('on the new revision, a client hears that the tools have changed only once it has subscribed', async () => {
  const [input, output, listeners, heard] = [new PassThrough(), new PassThrough(), [], []];
  const served = { tools: [], resources: [], toolsets: [], onToolsChanged: (each) => listeners.push(each) };
  const write = (line) => heard.push(JSON.parse(line));
  const serving = serveStdio({}, served, { input, output, write }, new AbortController().signal);

  const subscribe = stateless(2, 'subscriptions/listen', { notifications: { toolsListChanged: true } });
  for (const [index, { line }] of [stateless(1, 'tools/list'), subscribe].entries()) {
    input.write(`${line}\n`);
    await expect.poll(() => heard).toHaveLength(index + 1);
    for (const listener of listeners) listener();
  }
  input.end();
  await serving;

  expect(heard.map(({ id, method }) => id ?? method)).toEqual([
    1,
    'notifications/subscriptions/acknowledged',
    'notifications/tools/list_changed',
    2,
  ]);
});

test.for(['mcp', 'relay'])('what other code prints in `waybill %s` goes to stderr', async (command) => {
  const home = makeHome({ env: { WAYBILL_TOKEN: `cnmcp_${'0'.repeat(64)}` } });
  const noisy = join(home.root, 'noisy.cjs');
  const prints = `log('logged'); console.info('informed'); process.stdout.write('written');`;
  writeFileSync(noisy, `const { log } = console; process.on('SIGUSR2', () => { ${prints} });`);
  const { child, output, done } = home.start([command], { stdin: null, nodeArgs: ['-r', noisy] });

  // The relay answers this line by itself, so it dials nothing.
  child.stdin.write('{\n');
  await expect.poll(() => output.stdout).not.toBe('');
  child.kill('SIGUSR2');
  await expect.poll(() => output.stdout + output.stderr).toContain('written');
  child.stdin.end();

  const { stdout, stderr } = await done;
  expect(stderr).toBe('logged\ninformed\nwritten');
  expect(parsed(stdout)).toMatchObject([{ error: { code: -32700 } }]);
});
