import { setTimeout as delay } from 'node:timers/promises';
import { ErrorCode } from '@modelcontextprotocol/sdk/types.js';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { LIMITS } from '../../src/core/limits.js';
import { anyText, holds, slipped, slips, unshrunk } from '../support/fuzz/holds.js';
import { longPing, nestedPing, request, startWire, toolCall } from '../support/fuzz/wire.js';
import { makeHome } from '../support/home.js';
import { REVISION, stateless } from '../support/serve-here.js';
import { WALLET_TOOLS } from '../support/tools.js';
import { startWorld } from '../support/world.js';

const { ParseError, InvalidRequest, MethodNotFound } = ErrorCode;
const TOOLS = Object.values(WALLET_TOOLS).map(({ name }) => name);
const INHERITED = ['__proto__', 'constructor', 'toString'];

const json = fc.jsonValue({ maxDepth: 3 });
const keys = fc.constantFrom('name', 'arguments', '_meta', 'task', 'cursor', 'requestId', ...INHERITED);
const params = fc.oneof(json, fc.dictionary(keys, json));
const plainId = fc.oneof(fc.nat(3), fc.maxSafeInteger(), fc.uuid());
const id = fc.oneof(plainId, anyText());
const known = fc.constantFrom('initialize', 'ping', 'tools/list', 'tools/call');
const unknown = fc.oneof(
  fc.constantFrom('resources/list', 'server/discover', 'notifications/initialized', '', ...INHERITED),
  anyText(),
);
const notice = fc.constantFrom('notifications/initialized', 'notifications/progress', 'ping', 'tools/call');

const isNotJson = (bytes) => {
  try {
    JSON.parse(new TextDecoder().decode(bytes));
    return false;
  } catch {
    return !bytes.includes(0x0a) && bytes.toString().trim() !== '';
  }
};

/** Each kind of line: what it is made from, and how. `reply` is the id and, where it is fixed, the error code. */
const KINDS = {
  ping: [[id], (id) => ({ line: request(id, 'ping'), reply: [id, 'result'] })],
  anyParams: [[id, known, params], (id, ...rest) => ({ line: request(id, ...rest), reply: [id] })],
  anyArguments: [
    [id, fc.constantFrom(...TOOLS, ...INHERITED), params],
    (id, ...rest) => ({ line: toolCall(id, ...rest), reply: [id] }),
  ],
  namedRevision: [
    [
      id,
      fc.oneof(known, fc.constant('server/discover'), unknown),
      fc.dictionary(keys, json),
      fc.oneof(fc.constant(REVISION), json),
    ],
    (id, ...rest) => ({ line: stateless(id, ...rest).line, reply: [id] }),
  ],
  unknownMethod: [
    [id, unknown],
    (id, method) => ({ line: request(id, method), reply: [id, MethodNotFound] }),
  ],
  oddId: [
    [fc.constantFrom(null, true, [], {}, [1], 1.5, 1e300)],
    (id) => ({ line: request(id, 'ping'), reply: [typeof id === 'number' ? id : null, InvalidRequest] }),
  ],
  otherVersion: [
    [id, fc.constantFrom(undefined, '1.0', 2)],
    (id, jsonrpc) => ({ line: JSON.stringify({ jsonrpc, id, method: 'ping' }), reply: [id, InvalidRequest] }),
  ],
  batch: [
    [fc.array(id)],
    (ids) => ({ line: `[${ids.map((id) => request(id, 'ping'))}]`, reply: [null, InvalidRequest] }),
  ],
  scalar: [
    [fc.jsonValue({ maxDepth: 0 })],
    (value) => ({ line: JSON.stringify(value), reply: [null, InvalidRequest] }),
  ],
  joined: [[id], (id) => ({ line: request(id, 'ping').repeat(2), reply: [null, ParseError] })],
  bytes: [
    [
      fc
        .oneof(
          fc.uint8Array({ maxLength: 200, size: 'max' }).map((bytes) => Buffer.from(bytes)),
          slips.map((slip) => slipped(toolCall(1, 'list_accounts', {}), slip)),
        )
        .filter(isNotJson),
    ],
    (line) => ({ line, reply: [null, ParseError] }),
  ],
  deep: [
    [plainId, fc.integer({ min: LIMITS.messageDepth + 1, max: 100_000 })],
    (id, depth) => ({ line: nestedPing(id, depth), reply: [id, InvalidRequest] }),
  ],
  huge: [
    [plainId, fc.integer({ min: LIMITS.messageBytes + 1, max: 3 * LIMITS.messageBytes }), fc.boolean()],
    (id, ...rest) => ({ line: longPing(id, ...rest), reply: [id, InvalidRequest] }),
  ],
  blank: [[fc.constantFrom('', ' ', '\t', '\r')], (line) => ({ line })],
  notification: [
    [notice, fc.dictionary(fc.uuid(), json)],
    (...rest) => ({ line: request(undefined, ...rest) }),
  ],
  strayResponse: [[id], (id) => ({ line: JSON.stringify({ jsonrpc: '2.0', id, result: {} }) })],
};

// Lines are built inside the property, so that a failure prints their recipe and not their megabytes.
const recipes = fc.oneof(
  ...Object.entries(KINDS).map(([kind, [parts]]) =>
    fc.record({ kind: fc.constant(kind), parts: fc.tuple(...parts), ending: fc.constantFrom('\n', '\r\n') }),
  ),
);

/** What is left when each awaited reply has been paired with one that came. Fixed codes choose first. */
function unpaired(awaited, replies) {
  const extra = replies.map(({ id, error }) => [id, error?.code ?? 'result']);
  const missing = awaited
    .toSorted((a, b) => b.length - a.length)
    .filter((wanted) => {
      const index = extra.findIndex((reply) => wanted.every((part, place) => part === reply[place]));
      return index < 0 || !extra.splice(index, 1);
    });
  return { missing, extra };
}

test('whatever arrives on stdin, in whatever pieces, each request gets one reply and the server ends cleanly', () =>
  holds(
    fc.asyncProperty(
      fc.array(recipes, { minLength: 40, maxLength: 80 }),
      fc.array(fc.tuple(fc.nat(), fc.nat(200)), { maxLength: 40, size: 'max' }),
      fc.boolean(),
      async (chosen, cuts, unterminated) => {
        const made = chosen.map(({ kind, parts }) => KINDS[kind][1](...parts));
        const lines = made.map(({ line }, index) =>
          Buffer.concat([Buffer.from(line), Buffer.from(chosen[index].ending)]),
        );
        const stream = Buffer.concat(lines).subarray(0, unterminated ? -1 : undefined);
        const startOf = (index) => lines.slice(0, index).reduce((sum, { length }) => sum + length, 0);
        const places = cuts.map(([line, offset]) => startOf(line % lines.length) + offset);
        const wire = await startWire(makeHome());

        let start = 0;
        for (const end of [...places.sort((a, b) => a - b), stream.length]) {
          await wire.write(stream.subarray(start, end));
          start = end;
          // Without a pause the pipe would join the pieces again.
          await delay(1);
        }

        const awaited = made.flatMap(({ reply }) => (reply ? [reply] : []));
        expect(unpaired(awaited, await wire.finish())).toEqual({ missing: [], extra: [] });
      },
    ),
    unshrunk(10),
  ));

test('a line of 200 MB is refused by its id, and the next request is served', async () => {
  const wire = await startWire(makeHome());
  const megabyte = Buffer.alloc(1024 * 1024, 'x');

  await wire.write('{"jsonrpc":"2.0","id":7,"method":"ping","params":{"pad":"');
  for (let count = 0; count < 200; count++) await wire.write(megabyte);
  await wire.send('"}}', request(8, 'ping'));

  expect(await wire.finish()).toMatchObject([
    { id: 7, error: { code: InvalidRequest } },
    { id: 8, result: {} },
  ]);
});

test('a client that reads slowly still gets every reply after it has closed stdin', async () => {
  const wire = await startWire(makeHome());
  const ids = [...Array(200).keys()];

  wire.child.stdout.pause();
  await wire.send(...ids.map((id) => request(id, 'tools/list')));
  const replies = wire.finish();
  await delay(500);
  wire.child.stdout.resume();

  expect((await replies).map(({ id }) => id)).toEqual(ids);
});

test('closing stdin answers a call that was waiting, and a call that was cancelled gets no answer', async () => {
  const world = await startWorld();
  const { requestId } = await world.agent.simulate('invoice-1');
  const wait = (id) => toolCall(id, 'get_transaction_status', { requestId, waitSeconds: LIMITS.waitSeconds });
  const wire = await startWire(world.home);

  await wire.send(wait(1), wait(2), request(undefined, 'notifications/cancelled', { requestId: 1 }));

  expect(await wire.finish()).toMatchObject([
    { id: 2, result: { structuredContent: { state: 'simulated' } } },
  ]);
});

test('a server whose stdout is closed ends cleanly at its next reply', async () => {
  const wire = await startWire(makeHome());

  wire.child.stdout.destroy();
  await wire.send(request(1, 'ping'));

  expect(await wire.done).toMatchObject({ code: 0, stderr: '' });
});
