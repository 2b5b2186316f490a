import { ToolListChangedNotificationSchema } from '@modelcontextprotocol/sdk/types.js';
import { split } from 'shlex';
import { expect, test } from 'vitest';
import { startGnoweb } from '../../support/gno/gnoweb.js';
import { startGnoNode } from '../../support/gno/node.js';
import { redirectTo, startSite } from '../../support/gno/site.js';
import { makeGnoHome, startGnoWorld } from '../../support/gno/world.js';

const INDEXER_TOOLS = ['gno_activity', 'gno_history', 'gno_list'];

/** Stands in for DNS, in which every name leads to this machine. */
const EVERY_NAME_IS_LOOPBACK = `import dns from 'node:dns';
  for (const api of [dns, dns.promises]) {
    const { lookup } = api;
    api.lookup = (_name, ...rest) => lookup('127.0.0.1', ...rest);
  }`;

const profilesOf = async (agent) => (await agent.call('gno_profile_list')).profiles;
const namesOf = async (agent) => (await profilesOf(agent)).map(({ name }) => name);

test('gno_connect previews a chain without dialling it, and its command saves the profile', async () => {
  const { agent, home, newAgent } = await startGnoWorld();
  const node = await startGnoNode({ chainId: 'test42' });
  const gnoweb = await startGnoweb({ rpc: node.url, chainId: 'test42' });

  const preview = await agent.call('gno_connect', { gnoweb_url: gnoweb.url });
  expect(preview).toMatchObject({ rpc: node.url, chain_id: 'test42', name: 'test42', read_only: false });
  expect(await namesOf(agent)).toEqual(['local', 'testnet']);
  expect(node.requests).toEqual([]);

  const [program, ...args] = split(preview.command);
  expect(program).toBe('waybill');
  await home.json(args);
  expect((await profilesOf(await newAgent()))[1]).toEqual({
    name: 'test42',
    chain_id: 'test42',
    kind: 'testnet',
    sunset: false,
    source: 'global',
    rpc_url: node.url,
  });
});

test('a profile added by a tool opens the gates, tells the client, and lasts until the server ends', async () => {
  const { agent, home, newAgent } = await startGnoWorld({
    profiles: ({ dev }) => ({ testnet: { 'rpc-url': dev.url, 'chain-id': 'dev' } }),
  });
  const { client } = agent.server;
  const node = await startGnoNode({ chainId: 'test42' });
  const gnoweb = await startGnoweb({ rpc: node.url, chainId: 'test42' });
  const indexer = `${gnoweb.url}/graphql/query`;
  let changes = 0;
  client.setNotificationHandler(ToolListChangedNotificationSchema, () => {
    changes += 1;
  });
  const listed = async () => new Map((await client.listTools()).tools.map((tool) => [tool.name, tool]));
  const before = await listed();

  const added = await agent.call('gno_profile_add', {
    name: 'new',
    gnoweb_url: gnoweb.url,
    tx_indexer_url: indexer,
  });
  expect(added).toMatchObject({
    name: 'new',
    chain_id: 'test42',
    rpc_url: node.url,
    source: 'gnoweb',
    persisted: false,
  });
  await expect.poll(() => changes).toBe(1);

  const after = await listed();
  const opened = [...after.keys()].filter((name) => !before.has(name)).sort();
  expect(opened).toEqual([...INDEXER_TOOLS, 'gno_faucet_fund'].sort());
  for (const name of opened) expect(after.get(name).inputSchema.properties.profile.enum).toEqual(['new']);
  expect(await agent.call('gno_status', { profile: 'new' })).toMatchObject({ node_chain_id: 'test42' });

  const replacement = { name: 'new', rpc_url: node.url, chain_id: 'test42', gnoweb_url: '' };
  expect(await agent.call('gno_profile_add', replacement)).toMatchObject({ source: 'explicit' });
  await expect.poll(() => changes).toBe(2);
  expect([...(await listed()).keys()].filter((name) => INDEXER_TOOLS.includes(name))).toEqual([]);
  expect((await profilesOf(agent))[1]).toMatchObject({ name: 'new', source: 'tool' });

  expect(await namesOf(await newAgent())).toEqual(['local', 'testnet']);
  expect((await home.json(split(added.persist_command).slice(1))).name).toBe('new');
  expect((await home.json(['gno', 'profile', 'list'])).profiles[1]).toMatchObject({
    tx_indexer_url: indexer,
  });
});

test('each fault in a new profile has its code, and adds nothing', async () => {
  const { agent, testnet } = await startGnoWorld();
  const blank = await startSite(() => ({ body: '<html></html>' }));
  const dead = await startSite(() => 'hang up');
  const good = { name: 'new', rpc_url: testnet.url, chain_id: 'test5' };

  for (const [input, error] of [
    [{ name: 'new', rpc_url: testnet.url }, { code: 'invalid_arguments' }],
    [{ ...good, gnoweb_url: blank.url }, { code: 'invalid_arguments' }],
    [{ ...good, master_address: 'g1' }, { code: 'invalid_arguments' }],
    [{ ...good, name: 'New one' }, { code: 'invalid_profile_name' }],
    [
      { ...good, name: 'default' },
      { code: 'profile_reserved', name: 'default' },
    ],
    [
      { ...good, name: 'testnet' },
      { code: 'profile_immutable', name: 'testnet' },
    ],
    [{ ...good, rpc_url: `${testnet.url}/?a=b` }, { code: 'invalid_rpc_url' }],
    [{ ...good, tx_indexer_url: 'graphql' }, { code: 'invalid_indexer_url' }],
    [{ ...good, faucet_url: 'javascript:alert(1)' }, { code: 'invalid_config' }],
    [
      { ...good, chain_id: 'Test5' },
      { code: 'chain_id_malformed', chain_id: 'Test5' },
    ],
    [
      { ...good, chain_id: 'test6' },
      { code: 'chain_id_mismatch', declared: 'test6', reported: 'test5' },
    ],
    [{ ...good, rpc_url: dead.url }, { code: 'chain_unreachable' }],
    [{ name: 'new', gnoweb_url: blank.url }, { code: 'gnoweb_discovery_failed' }],
    [{ name: 'new', gnoweb_url: dead.url }, { code: 'gnoweb_discovery_failed' }],
  ]) {
    expect(await agent.refusal('gno_profile_add', input), JSON.stringify(input)).toMatchObject(error);
  }
  expect(await namesOf(agent)).toEqual(['local', 'testnet']);
});

test('no tool lets mainnet in, whether it is named, advertised or disguised, while a listed testnet enters', async () => {
  const { agent } = await startGnoWorld({ config: '[gno]\ntestnets = ["pearl-1"]' });
  const mainnet = await startGnoNode({ chainId: 'gnoland-1' });
  const add = { name: 'main', rpc_url: mainnet.url };

  for (const chainId of ['gnoland-1', 'gnoland1', 'staging', 'testament']) {
    const { url: gnoweb_url } = await startGnoweb({ rpc: mainnet.url, chainId });
    const refusals = [
      await agent.refusal('gno_profile_add', { ...add, chain_id: chainId }),
      await agent.refusal('gno_profile_add', { name: 'main', gnoweb_url }),
      await agent.refusal('gno_connect', { gnoweb_url }),
    ];
    expect(refusals).toMatchObject(Array(3).fill({ code: 'chain_forbidden', chain_id: chainId }));
  }
  expect(mainnet.requests).toEqual([]);
  expect(await agent.refusal('gno_profile_add', { ...add, chain_id: 'test5' })).toMatchObject({
    code: 'chain_id_mismatch',
  });

  const pearl = await startGnoNode({ chainId: 'pearl-1' });
  await agent.call('gno_profile_add', { name: 'pearl', rpc_url: pearl.url, chain_id: 'pearl-1' });
  expect(await namesOf(agent)).toEqual(['local', 'pearl', 'testnet']);
});

test('a server does not start with mainnet in its profiles, or listed as a testnet', async () => {
  const inProfiles = await makeGnoHome({ profiles: { testnet: { 'chain-id': 'gnoland-1' } } });
  const listed = await makeGnoHome({ config: '[gno]\ntestnets = ["staging"]' });
  expect(await inProfiles.home.refusal(['mcp', '--tools', 'gno'])).toMatchObject({ code: 'chain_forbidden' });
  expect(await listed.home.refusal(['gno'])).toMatchObject({ code: 'chain_forbidden' });
});

test('a tool reaches this machine only by naming it, for a page, a redirect, a node or a service', async () => {
  const { newAgent, testnet } = await makeGnoHome();
  const agent = await newAgent({
    nodeArgs: ['--import', `data:text/javascript,${encodeURIComponent(EVERY_NAME_IS_LOOPBACK)}`],
  });
  const inner = await startSite(() => ({ body: 'private' }));
  const named = { name: 'new', rpc_url: testnet.url, chain_id: 'test5' };
  const codeOf = async (tool, input) => (await agent.refusal(tool, input)).code;

  for (const host of ['0.0.0.0', 'public.example']) {
    const url = `http://${host}:${inner.port}`;
    const redirecting = await startSite(() => redirectTo(url));
    const advertising = await startGnoweb({ rpc: url, chainId: 'test5' });
    expect(await codeOf('gno_connect', { gnoweb_url: url })).toBe('url_forbidden');
    expect(await codeOf('gno_connect', { gnoweb_url: redirecting.url })).toBe('url_forbidden');
    expect(await codeOf('gno_connect', { gnoweb_url: advertising.url })).toBe('gnoweb_rpc_unusable');
    expect(await codeOf('gno_profile_add', { ...named, rpc_url: url })).toBe('url_forbidden');
  }

  // A service's name is judged each time that it is used.
  const service = `http://public.example:${inner.port}`;
  await agent.call('gno_profile_add', { ...named, tx_indexer_url: service, faucet_service_url: service });
  expect(await codeOf('gno_list', { profile: 'new' })).toBe('url_forbidden');
  expect((await agent.call('gno_status', { profile: 'new' })).faucet_error).toContain('not public');
  expect(inner.requests).toEqual([]);
});

test("the list hides a credential in a service's URL", async () => {
  const { agent, testnet } = await startGnoWorld({
    profiles: ({ testnet }) => ({
      testnet: { 'tx-indexer-url': `http://me:s3cret@127.0.0.1:${testnet.port}/graphql/query?key=s3cret` },
    }),
  });
  expect((await profilesOf(agent))[1].tx_indexer_url).toBe(
    `http://[redacted]@127.0.0.1:${testnet.port}/graphql/query?[redacted]`,
  );
});
