import { once } from 'node:events';
import { connect } from 'node:net';
import { expect, onTestFinished, test } from 'vitest';
import { exposureOf } from '../../src/config/exposure.js';
import { makeHome } from '../support/home.js';
import { ask, INITIALIZE, serveHere } from '../support/serve-here.js';

const PUBLIC = 'https://waybill.test';
const behind = (...proxy) => exposureOf({ host: '127.0.0.1', publicUrl: PUBLIC, proxy });

test.for([
  [['--host', '0.0.0.0'], /needs to know its https address/],
  [['--host', '127.0.0.2'], /would not answer/],
  [['--host', '0.0.0.0', '--public-url', 'http://waybill.test'], /must be https/],
  [['--host', '0.0.0.0', '--public-url', 'http://localhost:8000'], /needs to know its https address/],
  [['--host', '0.0.0.0', '--public-url', PUBLIC], /in clear/],
  [['--public-url', `${PUBLIC}/waybill`, '--proxy', '127.0.0.1'], /only a scheme, a name and a port/],
  [['--public-url', PUBLIC, '--proxy', '0.0.0.0/0'], /every address/],
  [['--public-url', PUBLIC, '--proxy', 'nginx'], /not an IP address/],
  [['--public-url', PUBLIC, '--tls-cert', 'cert.pem'], /go together/],
  [['--public-url', PUBLIC, '--tls-cert', 'cert.pem', '--tls-key', 'key.pem'], /not a PEM file/],
])('serve %j is refused before it listens', async ([args, message]) => {
  expect(await makeHome().refusal(['serve', '--port', '0', ...args])).toMatchObject({
    code: 'invalid_arguments',
    message: expect.stringMatching(message),
  });
});

test('behind a proxy, only it and this machine may connect', () => {
  const { admits } = behind('172.18.0.0/16', 'fd00::5');
  const peers = ['172.18.3.4', '::ffff:172.18.3.4', 'fd00::5', '127.0.0.1', '172.19.0.1', 'fd00::6'];
  expect(peers.map(admits)).toEqual([true, true, true, true, false, false]);
});

test('host and origin follow the public URL, and a request that reached the proxy in clear is refused', async () => {
  const { caller, port } = await serveHere({ exposure: behind('127.0.0.1') });
  const { bearer } = await caller();
  const status = async (headers) =>
    (
      await ask(`http://127.0.0.1:${port}/mcp`, {
        body: INITIALIZE,
        headers: { authorization: `Bearer ${bearer}`, ...headers },
      })
    ).status;

  for (const headers of [
    {},
    { host: 'waybill.test' },
    { host: 'Waybill.test:443', origin: PUBLIC, 'x-forwarded-proto': 'https' },
  ])
    expect(await status(headers)).toBe(200);
  for (const host of ['other.test', 'waybill.test:8443'])
    expect(await status({ host, 'x-forwarded-host': 'waybill.test' })).toBe(421);
  for (const origin of ['http://waybill.test', 'https://waybill.test:8443', 'null'])
    expect(await status({ host: 'waybill.test', origin })).toBe(403);
  expect(await status({ host: 'waybill.test', 'x-forwarded-proto': 'http' })).toBe(403);
});

test('300 idle connections neither keep out a caller with a token, nor cut off its call', async () => {
  const { caller, port, waits } = await serveHere();
  const agent = await caller();
  const session = await agent.open();
  let isCutOff = false;
  session.wait().catch(() => {
    isCutOff = true;
  });
  await expect.poll(() => waits.length).toBe(1);

  for (let count = 0; count < 300; count++) {
    const socket = connect(port, '127.0.0.1').on('error', () => {});
    onTestFinished(() => void socket.destroy());
    await once(socket, 'connect');
  }
  expect((await agent.post(INITIALIZE, { connection: 'close' })).status).toBe(200);
  expect([await session.ping(), isCutOff]).toEqual([200, false]);
});
