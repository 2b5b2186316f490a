import { randomBytes } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { Webhook } from 'standardwebhooks';
import { expect, test } from 'vitest';
import { webhookSettings } from '../../src/config/webhook.js';
import { startCompany } from '../support/company.js';
import { startHttp } from '../support/http.js';
import { limits, payAsStranger } from '../support/operator/office.js';
import { startServe } from '../support/serve.js';
import { startWorld } from '../support/world.js';

const SECRET = `whsec_${randomBytes(32).toString('base64')}`;
const SIX_MINUTES_ON = `data:text/javascript,const { now } = Date; Date.now = () => now() + 360000;`;

/** It checks signatures with the specification's own library. */
async function startReceiver() {
  const receiver = { status: 204, tried: [], taken: [] };
  const { url } = await startHttp(async (request, response) => {
    const [body, { headers }] = [await text(request), request];
    const id = headers['webhook-id'];
    const expected = new Webhook(SECRET).sign(id, new Date(headers['webhook-timestamp'] * 1000), body);
    const notice = {
      id,
      isSigned: headers['webhook-signature'].split(' ').includes(expected),
      at: performance.now(),
      ...JSON.parse(body),
    };
    (receiver.status === 204 ? receiver.taken : receiver.tried).push(notice);
    response.writeHead(receiver.status, receiver.headers).end();
  });
  return Object.assign(receiver, { url: `${url}/hook/private-path` });
}

test('every notice arrives, signed and in order, through a failing receiver and a killed server', async () => {
  const receiver = await startReceiver();
  const world = await startWorld({ policy: limits(), top: `[webhook]\nurl = "${receiver.url}"` });
  const { home, agent, chain, address, recipient } = world;
  const env = { WAYBILL_WEBHOOK_SECRET: SECRET };
  const heard = () => receiver.taken.map(({ type, data }) => [type, data.requestId, data.state]);
  await agent.send('before the webhook', { waitSeconds: 25 });

  const first = await startServe(home, { env });
  const early = await agent.send('early', { waitSeconds: 25 });
  await expect.poll(heard).toEqual([['request.settled', early.requestId, 'confirmed']]);
  receiver.status = 500;
  const rent = await agent.send('rent', { amount: '0.5', memo: 'for the operator alone' });
  await expect.poll(() => receiver.tried.length).toBeGreaterThan(1);
  const { stderr } = await first.stop('SIGKILL');
  expect(stderr).toContain('the receiver answered 500');
  expect(stderr).not.toContain('private-path');

  await agent.server.call('cancel_transaction', { requestId: rent.requestId });
  await chain.automine(false);
  const slow = await agent.send('slow');
  receiver.status = 204;
  const second = await startServe(home, { env, nodeArgs: ['--import', SIX_MINUTES_ON] });
  await expect.poll(() => heard().length).toBe(4);
  expect(heard().filter(([type]) => type !== 'request.stuck')).toEqual([
    ['request.settled', early.requestId, 'confirmed'],
    ['request.waiting', rent.requestId, 'simulated'],
    ['request.settled', rent.requestId, 'cancelled'],
  ]);
  expect(heard()).toContainEqual(['request.stuck', slow.requestId, 'broadcast']);
  const waiting = receiver.taken.find(({ type }) => type === 'request.waiting');
  expect(new Set(receiver.tried.map(({ id }) => id))).toEqual(new Set([waiting.id]));
  expect(waiting.data.url).toBe(`${second.consoleUrl}#/requests/${rent.requestId}`);

  await chain.mine();
  await expect.poll(() => heard().at(-1)).toEqual(['request.settled', slow.requestId, 'confirmed']);
  await payAsStranger(chain, address, recipient);
  await expect(agent.send('after a stranger')).rejects.toThrow('nonce_drift');
  await expect
    .poll(() => receiver.taken.find(({ type }) => type === 'lane.drifted')?.data)
    .toMatchObject({ address });
  expect(new Set(receiver.taken.map(({ id }) => id)).size).toBe(receiver.taken.length);
  expect(receiver.taken.every(({ isSigned }) => isSigned)).toBe(true);
  expect(JSON.stringify(receiver.taken)).not.toContain('for the operator alone');
  expect((await second.stop()).code).toBe(0);
});

test('a receiver is signed for with both secrets, waited for when it asks, and left alone once it is gone', async () => {
  const receiver = await startReceiver();
  const { home, agent } = await startWorld({ top: `[webhook]\nurl = "${receiver.url}"` });
  const env = { WAYBILL_WEBHOOK_SECRET: `whsec_${randomBytes(32).toString('base64')} ${SECRET}` };
  const first = await startServe(home, { env });
  Object.assign(receiver, { status: 503, headers: { 'retry-after': '2' } });

  await agent.send('invoice', { waitSeconds: 25 });
  await expect.poll(() => receiver.tried.length).toBe(1);
  Object.assign(receiver, { status: 410, headers: {} });
  await expect.poll(() => receiver.tried.length).toBe(2);
  await sleep(1500);

  const [asked, gone, ...later] = receiver.tried;
  expect([asked.isSigned, gone.at - asked.at > 1900, later]).toEqual([true, true, []]);
  expect((await first.stop()).stderr).toContain('answered 410');
  receiver.status = 204;
  await startServe(home, { env });
  await expect.poll(() => receiver.taken).toMatchObject([{ id: asked.id }]);
});

test('each incoming payment is told once, through a restart, and so is its reorg and its finality', async () => {
  const receiver = await startReceiver();
  const { home, chain, token, address } = await startCompany({
    top: `[webhook]\nurl = "${receiver.url}"\nincoming = true`,
    settings: 'final_depth = 10',
    args: ['--timestamp', '1700000000'],
  });
  const env = { WAYBILL_WEBHOOK_SECRET: SECRET };
  const heard = () =>
    receiver.taken.map(({ type, data }) => `${type} ${data.amount} ${data.finality ?? ''}`.trim());
  const first = await startServe(home, { env });
  await chain.rpc('evm_setNextBlockTimestamp', Math.ceil(Date.now() / 1000) + 60);
  await token.mint(address, '1');
  await token.mint(address, '2');
  await expect.poll(heard).toEqual(['payment.received 1 confirmed', 'payment.received 2 confirmed']);
  await chain.rpc('anvil_reorg', 1, []);
  await expect.poll(() => heard().at(-1)).toBe('payment.reverted 2');
  await expect
    .poll(() =>
      Object.keys(
        Object.values(JSON.parse(readFileSync(`${home.journalFile}.webhook`, 'utf8')).incoming.accounts)[0]
          .open,
      ),
    )
    .toHaveLength(1);
  await first.stop();

  await token.mint(address, '3');
  await chain.mine(10);
  await startServe(home, { env });
  await expect.poll(() => heard().slice(3)).toEqual(['payment.final 1 final', 'payment.received 3 final']);
  await token.mint(address, '4');
  await expect.poll(() => heard().slice(5)).toEqual(['payment.received 4 confirmed']);
  expect(receiver.taken.every(({ isSigned }) => isSigned)).toBe(true);
});

test.each([
  ['no secret', 'https://hooks.example', undefined, /needs WAYBILL_WEBHOOK_SECRET/],
  ['a short secret', 'https://hooks.example', 'whsec_c2hvcnQ=', /at least 24 bytes/],
  ['no URL', undefined, SECRET, /names no webhook/],
  ['a URL in clear', 'http://hooks.example', SECRET, /in clear/],
])('a webhook with %s is refused', (_what, url, secret, message) => {
  expect(() => webhookSettings(url && { url }, { WAYBILL_WEBHOOK_SECRET: secret })).toThrow(message);
});
