import { describe, expect, test } from 'vitest';
import { httpTransport } from '../../../src/chains/rpc/transport.js';
import { classifyAddress } from '../../../src/util/addresses.js';
import { fetchBounded } from '../../../src/util/fetch.js';
import { assertMayReach, lookupFor, resolveOutside } from '../../../src/util/url-policy.js';
import { redirectTo, startSite } from '../../support/gno/site.js';

// Other hosts are only ever judged here. Whatever could be dialled, were the policy to fail, is the test's own server.

const forbidden = expect.objectContaining({ code: 'url_forbidden' });

const resolvingTo =
  (...addresses) =>
  async () =>
    addresses.map((address) => ({ address, family: address.includes(':') ? 6 : 4 }));

const fetchAs = (trust, url, options) =>
  fetchBounded(new URL(url), { trust, timeoutMs: 30_000, maxBytes: 1024, ...options });

const hello = () => ({ body: 'hello' });

describe('an address', () => {
  test.each([
    ['public', '8.8.8.8 172.32.0.1 2606:4700::1111 ::ffff:8.8.8.8 64:ff9b::808:808'],
    ['loopback', '127.0.0.1 127.255.0.9 ::1 ::ffff:127.0.0.1 ::ffff:7f00:1'],
    [
      'special',
      '0.0.0.0 0.1.2.3 10.0.0.1 172.16.0.1 192.168.1.1 100.64.0.1 169.254.0.1 192.0.0.1 198.18.0.1',
    ],
    ['special', '192.0.2.1 224.0.0.1 240.0.0.1 255.255.255.255'],
    [
      'special',
      ':: fe80::1 fe80::1%eth0 fc00::1 fd00::1 fec0::1 ff02::1 2001:db8::1 ::ffff:10.0.0.1 ::7f00:1',
    ],
    ['special', '64:ff9b::a00:1 64:ff9b::7f00:1 2002:a00:1:: 2001::1 nonsense'],
  ])('is %s: %s', (kind, addresses) => {
    expect(addresses.split(' ').filter((address) => classifyAddress(address) !== kind)).toEqual([]);
  });

  test.each([
    'http://10.0.0.1',
    'http://0xa.1',
    'http://167772161',
    'http://[::ffff:a00:1]',
    'file:///tmp/x',
  ])('is refused however it is spelt, and so is another scheme: %s', (url) =>
    expect(() => assertMayReach(new URL(url))).toThrow(forbidden),
  );

  test.each(['http://localhost:1', 'http://127.1', 'http://[::1]'])(
    'on loopback may be named by a local page and not by a remote one: %s',
    (url) => {
      expect(() => assertMayReach(new URL(url), new URL('http://localhost:8888'))).not.toThrow();
      expect(() => assertMayReach(new URL(url), new URL('https://gnoweb.example'))).toThrow(forbidden);
    },
  );

  test('behind a name must be public, as must all the others behind it', async () => {
    const judge = (host, ...addresses) =>
      resolveOutside(new URL(`https://${host}`), resolvingTo(...addresses));
    expect(await judge('rpc.example', '8.8.8.8', '2606:4700::1111')).toHaveLength(2);
    await expect(judge('rpc.example', '8.8.8.8', '10.0.0.1')).rejects.toEqual(forbidden);
    await expect(judge('localhost.example', '127.0.0.1')).rejects.toEqual(forbidden);
    await expect(judge('localhost', '192.168.1.1')).rejects.toEqual(forbidden);
  });
});

describe('a URL from outside', () => {
  test('reaches this machine when it says so', async () => {
    const site = await startSite(hello);
    for (const host of ['127.0.0.1', 'localhost'])
      expect(await fetchAs('outside', `http://${host}:${site.port}`)).toMatchObject({
        status: 200,
        body: 'hello',
      });
  });

  test('does not reach it under a public name or as 0.0.0.0, by a fetch or as a node', async () => {
    const site = await startSite(hello);
    const disguised = new URL(`http://gnoweb.example:${site.port}`);
    const resolver = resolvingTo('127.0.0.1');
    await expect(fetchAs('outside', disguised, { resolver })).rejects.toEqual(forbidden);
    await expect(fetchAs('outside', `http://0.0.0.0:${site.port}`)).rejects.toEqual(forbidden);
    const node = httpTransport(disguised, { lookup: lookupFor(disguised, 'outside', resolver) });
    await expect(node.post('{}', 30_000)).rejects.toEqual(forbidden);
    expect(site.requests).toEqual([]);
  });
});

describe('a redirect', () => {
  test('from a local page to another is followed', async () => {
    const target = await startSite(({ path }) => (path === '/a' ? redirectTo('/b', 308) : hello()));
    const start = await startSite(() => redirectTo(`${target.url}/a`));
    const { body, url } = await fetchAs('outside', start.url);
    expect([body, url.href]).toEqual(['hello', `${target.url}/b`]);
  });

  test.each(['outside', 'trusted'])(
    'passes the policy at every hop when the first URL is %s',
    async (trust) => {
      const target = await startSite(hello);
      for (const host of ['0.0.0.0', 'gnoweb.example']) {
        const start = await startSite(({ path }) =>
          redirectTo(path === '/' ? '/next' : `http://${host}:${target.port}`),
        );
        await expect(fetchAs(trust, start.url, { resolver: resolvingTo('127.0.0.1') })).rejects.toEqual(
          forbidden,
        );
        expect(start.requests).toHaveLength(2);
      }
      expect(target.requests).toEqual([]);
    },
  );

  test("to loopback is refused from a page that is not on it, though the user's own URL is unrestricted", async () => {
    const target = await startSite(hello);
    const start = await startSite(() => redirectTo(target.url));
    await expect(fetchAs('trusted', `http://0.0.0.0:${start.port}`)).rejects.toEqual(forbidden);
    expect([start.requests.length, target.requests.length]).toEqual([1, 0]);
  });

  test('is not followed by a POST, nor for ever', async () => {
    const site = await startSite(() => redirectTo('/again', 307));
    expect(await fetchAs('outside', site.url, { json: { a: 1 } })).toMatchObject({ status: 307 });
    expect(site.requests).toEqual([{ method: 'POST', path: '/', body: '{"a":1}' }]);
    await expect(fetchAs('outside', site.url)).rejects.toThrow('redirected more than 5 times');
  });
});

describe('a fetch', () => {
  test('reads no more than it was allowed', async () => {
    const site = await startSite(({ path }) => ({ body: 'x'.repeat(Number(path.slice(1))) }));
    const body = 'x'.repeat(1024);
    expect(await fetchAs('outside', `${site.url}/1024`)).toMatchObject({ body, truncated: false });
    expect(await fetchAs('outside', `${site.url}/5000000`)).toMatchObject({ body, truncated: true });
  });

  test('ends when the server stays silent, or the caller gives up', async () => {
    const site = await startSite(() => new Promise(() => {}));
    await expect(fetchAs('outside', site.url, { timeoutMs: 100 })).rejects.toThrow('no answer within 0.1 s');
    const caller = new AbortController();
    site.answer = () => new Promise(() => caller.abort());
    await expect(fetchAs('outside', site.url, { signal: caller.signal })).rejects.toMatchObject({
      sent: true,
    });
  });

  test('says whether a failed request may have left, and nothing of its URL', async () => {
    const site = await startSite(() => 'hang up');
    const failure = (url) => fetchAs('trusted', `${url}/?key=s3cret`).catch((error) => error);
    const hungUp = await failure(site.url);
    const noHandshake = await failure(site.url.replace('http', 'https'));
    await site.stop();
    const closed = await failure(site.url);
    expect([hungUp, noHandshake, closed].map(({ sent }) => sent)).toEqual([true, false, false]);
    expect(closed.message).toBe('the connection failed (ECONNREFUSED)');
  });
});
