import { json } from 'node:stream/consumers';
import { expect, test } from 'vitest';
import { loadToolsets, TOOLSETS } from '../../src/app/toolsets.js';
import { startHttp } from '../support/http.js';
import { httpClient } from '../support/serve.js';
import { serveHere } from '../support/serve-here.js';
import { python } from './python.js';

const TEXT = 'Hello to you.';

const OPENAI = {
  reply: {
    id: '1',
    choices: [{ index: 0, finish_reason: 'stop', message: { role: 'assistant', content: TEXT } }],
  },
  offered: ({ tools }) => tools.map(({ function: { name, parameters } }) => [name, parameters]),
};

/** The least that each vendor's model answers, and where its request holds the tools' names and schemas. */
const VENDORS = {
  google: {
    reply: { candidates: [{ content: { role: 'model', parts: [{ text: TEXT }] } }] },
    offered: ({ tools }) =>
      tools.flatMap((tool) => tool.functionDeclarations).map(({ name, parameters }) => [name, parameters]),
  },
  openai: OPENAI,
  // The SDK falls back silently where it cannot make a schema strict, as it does for a tool with no arguments.
  openai_strict: {
    ...OPENAI,
    offered: ({ tools }) =>
      tools.map(({ function: { name, parameters, strict } }) => [name, strict ? parameters : {}]),
  },
  anthropic: {
    reply: {
      id: '1',
      role: 'assistant',
      stop_reason: 'end_turn',
      usage: {},
      content: [{ type: 'text', text: TEXT }],
    },
    offered: ({ tools }) => tools.map(({ name, input_schema }) => [name, input_schema]),
  },
};

async function startModel(reply) {
  const requests = [];
  const { url } = await startHttp(async (request, response) => {
    requests.push(await json(request));
    response.setHeader('content-type', 'application/json').end(JSON.stringify(reply));
  });
  return { endpoint: url, requests };
}

/** Lists every tool of every toolset, also those that need a service or are kept from connect tokens. */
async function serveEveryTool() {
  const tools = (await loadToolsets(TOOLSETS))
    .flatMap((toolset) => toolset.tools)
    .map(({ name, description, annotations, input, listedInput }) => ({
      name,
      description,
      annotations,
      input: listedInput?.() ?? input,
      connectTokens: 'all',
    }));
  const { url, caller } = await serveHere({ tools });
  return { url, token: (await caller()).bearer };
}

const argumentsOf = ([name, schema]) => [name, Object.keys(schema.properties ?? {}).sort()];

test.for(Object.keys(VENDORS))(
  '%s: the SDK offers its model every tool, with every argument',
  async (vendor) => {
    const { reply, offered } = VENDORS[vendor];
    const [target, { endpoint, requests }] = await Promise.all([serveEveryTool(), startModel(reply)]);
    const { tools } = await (await httpClient(target.url, target.token)).client.listTools();

    expect(await python('offer_tools.py', { vendor, target, endpoint })).toBe(TEXT);

    expect(tools.map(({ name }) => name)).toEqual(
      expect.arrayContaining(['simulate_transaction', 'gno_call', 'build_swap_transaction', 'cluster_join']),
    );
    expect(requests).toHaveLength(1);
    expect(offered(requests[0]).map(argumentsOf)).toEqual(
      tools.map(({ name, inputSchema }) => argumentsOf([name, inputSchema])),
    );
    expect(JSON.stringify(requests[0])).not.toContain('\\p{');
  },
);
