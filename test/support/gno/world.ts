import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { stringify } from 'smol-toml';
import { makeHome } from '../home.js';
import { startGnoNode } from './node.js';
import { BOX, box } from './realms.js';

/** A client of the gno tools, which answer in prose and not always with structured content. */
export function gnoAgent(server) {
  /** Gives `{ isError, text, data, content }`, where `data` is the structured content. */
  async function attempt(name, input = {}) {
    const result = await server.client.callTool({ name, arguments: input }, undefined, { timeout: 110_000 });
    server.results.push(result);
    const { isError = false, content, structuredContent: data } = result;
    return {
      isError,
      content,
      data,
      text: content.map((part) => part.text ?? part.resource?.text).join('\n'),
    };
  }
  async function expecting(isError, name, input) {
    const result = await attempt(name, input);
    if (result.isError !== isError)
      throw new Error(`${name} ${isError ? 'succeeded' : 'failed'}: ${result.text}`);
    return result;
  }
  return {
    server,
    attempt,
    call: async (name, input) => (await expecting(false, name, input)).data,
    text: async (name, input) => (await expecting(false, name, input)).text,
    /** The structured content of a call that must fail. */
    refusal: async (name, input) => (await expecting(true, name, input)).data,
  };
}

/**
 * Two stand-in nodes, `dev` and `testnet` (test5), each holding the box realm, and a home in which they replace both
 * built-in profiles. `profiles` is merged into profiles.toml by table, and may be a function of the two nodes.
 * `config` is config.toml. Commands find the profiles through GNOMCP_CONFIG.
 */
export async function makeGnoHome({ profiles = {}, config, env } = {}) {
  const [dev, testnet] = await Promise.all([startGnoNode(), startGnoNode({ chainId: 'test5' })]);
  for (const node of [dev, testnet]) node.place(BOX, box);
  const more = typeof profiles === 'function' ? await profiles({ dev, testnet }) : profiles;
  const table = (node, name) => ({ 'rpc-url': node.url, 'chain-id': node.chainId, ...more[name] });
  const home = makeHome({ config, env });
  const profilesFile = join(home.root, 'stand-ins.toml');
  writeFileSync(
    profilesFile,
    stringify({ ...more, local: table(dev, 'local'), testnet: table(testnet, 'testnet') }),
  );
  home.env.GNOMCP_CONFIG = profilesFile;
  return {
    dev,
    testnet,
    home,
    profilesFile,
    /** An agent on a new `waybill gno` server of this home. `flags` are added to its command line. */
    newAgent: async ({ flags = [], ...options } = {}) =>
      gnoAgent(await home.server({ args: ['gno', '-config', profilesFile, ...flags], ...options })),
  };
}

/** `makeGnoHome`, with a server running behind `agent`. */
export async function startGnoWorld({ flags, nodeArgs, ...options } = {}) {
  const world = await makeGnoHome(options);
  return { ...world, agent: await world.newAgent({ flags, nodeArgs }) };
}
