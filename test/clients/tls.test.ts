import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { request } from 'node:http';
import { createServer } from 'node:https';
import { connect } from 'node:net';
import { expect, onTestFinished, test } from 'vitest';
import { SIGNED, startOffice } from '../support/operator/office.js';
import { startServe } from '../support/serve.js';
import { INITIALIZE } from '../support/serve-here.js';
import { certificateFor, freePort } from '../support/tls.js';

async function start() {
  const [{ home, recipient }, certificate] = [await startOffice(), certificateFor('localhost')];
  const { token } = await home.json(['token', 'create', 'agent', '--budget', '0.05ETH'], SIGNED);
  const trusting = (url) => ({
    WAYBILL_URL: url,
    WAYBILL_TOKEN: token,
    NODE_EXTRA_CA_CERTS: certificate.cert,
  });
  async function payThrough(url) {
    const relay = await home.server({ args: ['relay'], env: trusting(url) });
    return relay.call('pay', {
      to: recipient,
      amount: '0.01',
      asset: 'native',
      idempotencyKey: 'rent',
      waitSeconds: 25,
    });
  }
  return { home, certificate, trusting, payThrough };
}

test('the relay pays over the TLS of the server, past 300 unfinished handshakes, and only if it trusts the certificate', async () => {
  const [{ home, certificate, trusting, payThrough }, port] = [await start(), await freePort()];
  const args = ['--public-url', `https://localhost:${port}`, ...certificate.flags];
  const served = await startServe(home, { tools: 'payments', port, args });
  for (let count = 0; count < 300; count++) {
    const socket = connect(port, '127.0.0.1').on('error', () => {});
    onTestFinished(() => void socket.destroy());
    await once(socket, 'connect');
  }
  expect(await payThrough(served.url)).toMatchObject({ state: 'confirmed' });

  const env = { ...trusting(served.url), NODE_EXTRA_CA_CERTS: undefined, NODE_TLS_REJECT_UNAUTHORIZED: '0' };
  expect((await home.run(['relay'], { env, stdin: `${INITIALIZE}\n` })).stdout).toContain('server_unproven');
  expect((await served.stop()).code).toBe(0);

  const otherName = ['serve', '--public-url', 'https://waybill.test', ...certificate.flags];
  expect((await home.refusal(otherName)).message).toContain('not a certificate for waybill.test');
});

test('the relay pays through a proxy that ends TLS', async () => {
  const { home, certificate, payThrough } = await start();
  const port = await freePort();
  const proxy = createServer(
    { cert: readFileSync(certificate.cert), key: readFileSync(certificate.key) },
    (incoming, reply) => {
      const { method, url: path, headers } = incoming;
      const forwarded = request({
        host: '127.0.0.1',
        port,
        method,
        path,
        headers: { ...headers, 'x-forwarded-proto': 'https' },
      });
      incoming.pipe(
        forwarded
          .on('response', (answer) => answer.pipe(reply.writeHead(answer.statusCode, answer.headers)))
          .on('error', () => reply.destroy()),
      );
    },
  );
  await once(proxy.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void proxy.close().closeAllConnections());
  const served = await startServe(home, {
    tools: 'payments',
    port,
    args: ['--public-url', `https://localhost:${proxy.address().port}`, '--proxy', '127.0.0.1'],
  });

  expect(await payThrough(served.url)).toMatchObject({ state: 'confirmed' });
});
