import { readdirSync, readFileSync, statSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { connectTo } from '../../../src/features/fetch/connect.js';
import { onFirstPayment, paymentIn, REPORT } from '../../support/purchases/seller.js';
import { authorizationIn } from '../../support/purchases/wire.js';
import { startShop } from '../../support/purchases/world.js';

test('only HTTPS to a public address may be fetched, however the address is spelt', () => {
  const hosts = [
    'localhost',

    '127.1',
    '2130706433',
    '0.0.0.0',
    '10.0.0.1',
    '192.168.1.1',
    '100.64.0.1',
    '169.254.0.1',
    '[::1]',
    '[::ffff:10.0.0.1]',
    '[fd00::1]',
  ];

  for (const url of ['http://example.com', 'https://127.0.0.1:2', ...hosts.map((host) => `https://${host}`)])
    expect(() => connectTo(new URL(url), ['https://127.0.0.1:1', 'https://example.com']), url).toThrow(
      expect.objectContaining({ code: 'url_forbidden' }),
    );
});

test('a name that resolves to loopback is refused as it connects', async () => {
  const resolver = async () => [{ address: '127.0.0.1', family: 4 }];
  const client = connectTo(new URL('https://seller.invalid:1'), [], resolver);

  await expect(client.send({ method: 'GET', timeoutMs: 30_000, maxBytes: 1 })).rejects.toMatchObject({
    code: 'url_forbidden',
  });
});

test('an unlisted origin is not reached by a redirect either, and no redirect is followed with a payment', async () => {
  const { seller, server, buy, refusal } = await startShop();
  const unlisted = seller.url('/free').replace('127.0.0.1', 'localhost');
  const paths = [];
  seller.rule = (c, next) => {
    paths.push(c.req.path);
    const to = paymentIn(c) ? '/free' : c.req.query('to');
    return to ? c.redirect(to, 307) : next();
  };

  expect(await server.refusal('quote_url', { url: unlisted })).toMatchObject({ code: 'url_forbidden' });
  expect(await refusal(`/moved?to=${unlisted}`)).toMatchObject({ code: 'url_forbidden' });
  expect(await refusal('/moved?to=/report')).toMatchObject({
    code: 'url_redirected',
    untrustedLocation: seller.url(),
  });
  expect(await buy()).toMatchObject({
    delivered: false,
    response: { status: 307, untrustedLocation: '/free' },
  });

  expect(paths).not.toContain('/free');
  expect(await buy('/moved?to=/free', { idempotencyKey: 'free' })).toMatchObject({
    response: { status: 200 },
  });
});

test('a seller that never answers is given up on', async () => {
  const { seller, refusal } = await startShop({ fetch: 'timeout_seconds = 0.1' });
  seller.rule = () => new Promise(() => {});

  expect(await refusal()).toMatchObject({ code: 'seller_unreachable' });
});

test('bad arguments are refused without being quoted', async () => {
  const { seller, refusal } = await startShop();
  const bad = [
    { url: 'file:///hunter2' },
    { headers: { Host: 'hunter2' } },
    { headers: { 'X-Key': 'hunter2\r\nX: y' } },
    { headers: { 'X-Payment': 'hunter2' } },
    { method: 'GET', body: 'hunter2' },
    { method: 'CONNECT' },
    { maxAmount: 0.05 },
    { maxAmount: '-1' },
  ];

  for (const fields of bad) {
    const error = await refusal('/report', fields);
    expect(error.code).toMatch(/^invalid_(arguments|amount)$/);
    expect(JSON.stringify(error)).not.toContain('hunter2');
  }
  expect(seller.payments).toEqual([]);
});

test("a header, a secret in the URL and a signature in the seller's error reach no result, log or file in clear", async () => {
  const { seller, server, home, buy } = await startShop();
  const given = ['sk-live-hunter2', 'swordfish', 'sk_live_Ab3dEf-Gh1jKl_Mn0p', 'basic@password'];
  const url = seller
    .url(`/report/${given[2]}?apikey=${given[1]}`)
    .replace('//', `//user:${encodeURIComponent(given[3])}@`);
  const order = ['', { url, headers: { 'X-Api-Key': given[0] } }];
  const echo = (c) => ({
    url: c.req.url,
    key: c.req.header('x-api-key'),
    user: c.req.header('authorization'),
  });
  const halves = () => authorizationIn(seller.payments[0]).signature.slice(2, 130).match(/.{64}/g);
  seller.rule = onFirstPayment((c) =>
    c.json(
      { ...echo(c), payment: paymentIn(c), r: `0x${halves()[0]}`, s: `${BigInt(`0x${halves()[1]}`)}` },
      400,
    ),
  );
  seller.respond = (c) => c.json({ ...echo(c), ...REPORT });

  const { requestId, response } = await buy(...order);
  expect(response).toMatchObject({ status: 400, untrustedBody: expect.stringContaining('[redacted]') });
  expect((await buy(...order)).response.untrustedBody).toContain(REPORT.report);

  const commands = [
    ['purchases', 'show', requestId],
    ['requests', 'show', requestId],
    ['audit', 'export'],
  ];
  const printed = await Promise.all(commands.map((args) => home.run(args)));
  const files = readdirSync(home.path, { recursive: true })
    .map((name) => join(home.path, name))
    .filter((path) => statSync(path).isFile())
    .map((path) => readFileSync(path, 'latin1'))
    .join();
  const shown = JSON.stringify([server.results, server.stderr, printed]) + files;
  const secrets = [
    ...given,
    btoa(`user:${given[3]}`),
    ...halves(),
    `${BigInt(`0x${halves()[1]}`)}`,
    seller.payments[0],
  ];
  expect(secrets.filter((secret) => shown.includes(secret))).toEqual([]);
  expect(files).not.toContain(REPORT.report);
});

test('a response is kept for a day, and after that a retry says so and pays nothing', async () => {
  const { seller, home, buy } = await startShop();
  const { requestId } = await buy();
  const yesterday = new Date(Date.now() - 25 * 3_600_000);
  utimesSync(join(`${home.journalFile}.responses`, requestId), yesterday, yesterday);

  const retried = await buy();

  expect(retried).toMatchObject({ delivered: true, next: expect.stringContaining('no longer kept') });
  expect([retried.response, seller.payments.length]).toEqual([undefined, 1]);
});

test("purchases from one origin share a connection, and not a URL's credentials", async () => {
  const { seller, server, order, buy } = await startShop();
  const seen = [];
  seller.rule = (c, next) => {
    seen.push([c.env.incoming.socket.remotePort, c.req.path, c.req.header('authorization')]);
    return next();
  };

  await server.call('quote_url', { url: order('/first').url.replace('//', '//user:password@') });
  await buy('/second');

  const [[port]] = seen;
  expect(seen).toEqual([
    [port, '/first', `Basic ${btoa('user:password')}`],
    [port, '/second', undefined],
  ]);
});
