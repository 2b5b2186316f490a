import { expect, test } from 'vitest';
import { acceptAdvertised } from '../../../src/features/gno/profiles/discover.js';
import { advertisedBy } from '../../../src/features/gno/services/gnoweb.js';
import { connectTags, gnowebPage } from '../../support/gno/gnoweb.js';

// Nothing here is fetched or dialled: the pages and the answers of DNS are given.

const page = new URL('https://gnoweb.example/r/home');
const chain = { rpc: 'https://rpc.example:443', chainId: 'test11' };
const decoy = connectTags({ rpc: 'https://decoy.example', chainId: 'test666' });

const read = (reply) => advertisedBy({ status: 200, headers: {}, body: '', url: page, ...reply });

const accept = (changes, address = '8.8.8.8') =>
  acceptAdvertised({ ...chain, page, ...changes }, [], async () => [{ address, family: 4 }]);

test.each([
  ['its tags', gnowebPage(chain)],
  ['the tags of an error page', { ...gnowebPage(chain), status: 404 }],
  ['its headers', { headers: { 'gnoconnect-rpc': chain.rpc, 'gnoconnect-chainid': chain.chainId } }],
  ['the last of two tags', { body: `<head>${decoy}${connectTags(chain)}</head>` }],
  ['its head, not what follows', { body: `<head>${connectTags(chain)}</head>${decoy}` }],
  ['its head, not what a realm rendered', { body: `${connectTags(chain)}<body>${decoy}</body>` }],
  [
    'its tags, not a comment or script',
    { body: `${connectTags(chain)}<!--${decoy}--><script>${decoy}</script>` },
  ],
  [
    'tags in any spelling',
    {
      body: `<META content='https:&#47;&#47;rpc.example:443' NAME=gnoconnect:rpc><meta name=gnoconnect:chainid content=" test11 ">`,
    },
  ],
])('a page names its chain by %s', (_how, reply) => {
  expect(read(reply)).toMatchObject(chain);
});

test('tags in the body alone name no chain', () => {
  expect(() => read({ body: `<body>${decoy}</body>` })).toThrow(
    expect.objectContaining({ code: 'gnoweb_discovery_failed' }),
  );
});

test.each([
  ['127.0.0.1:26657', 'http://127.0.0.1:26657'],
  ['tcp://127.0.0.1:26657', 'http://127.0.0.1:26657'],
  ['rpc.example:443', 'https://rpc.example:443'],
  ['rpc.example', 'https://rpc.example'],
])('the RPC %s is taken as %s', (rpc, url) => {
  expect(read(gnowebPage({ ...chain, rpc })).rpc).toBe(url);
});

test('a remote page may name a public node', async () => {
  expect(await accept({})).toEqual({
    chainId: 'test11',
    rpcUrl: chain.rpc,
    gnowebUrl: 'https://gnoweb.example',
  });
});

test.each([
  ['http://localhost:26657', '127.0.0.1'],
  ['http://127.0.0.1:26657', '127.0.0.1'],
  ['http://0.0.0.0:26657', '0.0.0.0'],
  ['http://192.168.1.1', '192.168.1.1'],
  ['https://rpc.example', '127.0.0.1'],
  ['https://rpc.example', '10.0.0.1'],
])('a remote page may not name %s at %s', async (rpc, address) => {
  await expect(accept({ rpc }, address)).rejects.toMatchObject({
    code: 'gnoweb_rpc_unusable',
    details: { advertised_rpc: rpc, chain_id: 'test11' },
  });
});

test.each([
  ['invalid_rpc_url', { rpc: 'https://rpc.example/$(id)' }],
  ['invalid_rpc_url', { rpc: 'https://user:pass@rpc.example' }],
  ['invalid_rpc_url', { rpc: `https://rpc.example/${'a'.repeat(300)}` }],
  ['chain_id_malformed', { chainId: 'test11; id' }],
  ['chain_forbidden', { chainId: 'gnoland-1' }],
])("a page's values pass the rules of any profile: %s", async (code, changes) => {
  await expect(accept(changes)).rejects.toMatchObject({ code });
});
