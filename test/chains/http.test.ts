import { once } from 'node:events';
import { createServer } from 'node:http';
import { expect, onTestFinished, test, vi } from 'vitest';
import { VERSION } from '../../src/core/version.js';
import { fetchBounded } from '../../src/util/fetch.js';
import { startChain } from '../support/chain.js';
import { filesUnder } from '../support/evidence.js';
import { startProvider } from '../support/faults/provider.js';
import { PAID } from '../support/faults/world.js';
import { startSite } from '../support/gno/site.js';
import { makeHome } from '../support/home.js';
import { configFor, startWorld } from '../support/world.js';

// Names under .invalid never resolve, so only the test's own proxy can lead to one.

const get = (url, options) =>
  fetchBounded(new URL(url), { trust: 'trusted', timeoutMs: 30_000, maxBytes: 1024, ...options });

/** A proxy that notes where it is asked to tunnel to, and goes nowhere. */
async function startClosedProxy() {
  const asked = [];
  const server = createServer().on('connect', ({ url, headers }, socket) => {
    asked.push([url, headers['proxy-authorization']]);
    socket.end('HTTP/1.1 403 Forbidden\r\n\r\n');
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  return { asked, host: `127.0.0.1:${server.address().port}` };
}

test("a URL's headers go to it alone, beside Waybill's name, and are never shown", async () => {
  const [KEY, COOKIE] = ['sesame-7f3a9c', 'crumb-41d0'];
  const chain = await startChain();
  const heard = [];
  const keyed = await startProvider(chain.url, (_calls, headers) => {
    heard.push(headers);
    return {
      body: {
        jsonrpc: '2.0',
        id: null,
        error: { code: 1, message: `${KEY} is out of date, and so is ${COOKIE}` },
      },
    };
  });
  const open = await startProvider(chain.url, (_calls, headers) =>
    headers.authorization ? { status: 400 } : undefined,
  );
  const urls = `rpc_urls = [{ url = "${keyed.url}", headers = { Authorization = "Bearer ${KEY}", Cookie = "a=1; token=${COOKIE}" } }, "${open.url}"]`;
  const home = makeHome({ config: `[chains."${chain.id}"]\n${urls}` });
  await home.json(['account', 'create', '--label', 'payer']);

  const [balance, doctor] = [await home.run(['balance']), await home.run(['doctor'])];

  expect(balance).toMatchObject({ code: 0, stdout: '0 ETH\n' });
  expect(heard[0]).toMatchObject({ authorization: `Bearer ${KEY}`, 'user-agent': `waybill/${VERSION}` });
  expect(doctor.stdout).toContain('[redacted] is out of date, and so is [redacted]');
  const stored = Object.entries(filesUnder(home.root)).filter(([path]) => !path.endsWith('config.toml'));
  expect(JSON.stringify([balance, doctor, stored])).not.toContain(KEY);
});

test.each([
  ['a line break', '{ X-Key = "a\\nb" }'],
  ['the value in the name', '{ "X-Key: sesame" = "1" }'],
  ['a header of the protocol', '{ Content-Length = "1" }'],
])('headers with %s are refused', async (_what, headers) => {
  const home = makeHome({
    config: `[chains."eip155:1"]\nrpc_url = { url = "http://127.0.0.1:1", headers = ${headers} }`,
  });
  expect(await home.refusal(['capabilities'])).toMatchObject({
    code: 'invalid_config',
    message: expect.not.stringContaining('sesame'),
  });
});

test('a node that only the proxy can reach is paid through', async () => {
  const { home, chain, newAgent } = await startWorld();
  const proxy = await startProvider(chain.url);
  home.configure(configFor(chain.id, 'http://node.invalid:8545/key'));

  const agent = await newAgent({ env: { http_proxy: proxy.url } });

  expect(await agent.send('invoice', { waitSeconds: 25 })).toMatchObject(PAID);
  expect(new Set(proxy.requests.map(({ path }) => path))).toEqual(new Set(['http://node.invalid:8545/key']));
});

test('https is tunnelled, a URL from outside only to the address that was judged, and loopback not at all', async () => {
  const [proxy, site] = [await startClosedProxy(), await startSite(() => ({ body: 'hello' }))];
  for (const name of ['http_proxy', 'https_proxy']) vi.stubEnv(name, `http://me:secret@${proxy.host}`);
  for (const name of ['no_proxy', 'NO_PROXY']) vi.stubEnv(name, '');
  const outside = (address) => ({ trust: 'outside', resolver: async () => [{ address, family: 4 }] });

  expect(await get(site.url)).toMatchObject({ body: 'hello' });
  expect(await get('https://service.invalid')).toMatchObject({ status: 403 });
  expect(await get('http://page.invalid', outside('8.8.8.8'))).toMatchObject({ status: 403 });
  await expect(get('http://page.invalid', outside('127.0.0.1'))).rejects.toMatchObject({
    code: 'url_forbidden',
  });

  const credentials = `Basic ${btoa('me:secret')}`;
  expect(proxy.asked).toEqual([
    ['service.invalid:443', credentials],
    ['8.8.8.8:80', credentials],
  ]);
});

test('a proxy of another kind is not passed over', async () => {
  vi.stubEnv('https_proxy', 'socks5://127.0.0.1:1');
  await expect(get('https://service.invalid')).rejects.toMatchObject({
    sent: false,
    message: expect.stringContaining('proxy variable'),
  });
});
