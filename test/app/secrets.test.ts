import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { mnemonicToAccount } from 'viem/accounts';
import { beforeEach, expect, onTestFinished, test } from 'vitest';
import { filesUnder } from '../support/evidence.js';
import { useBinary } from '../support/in-process.js';
import { startWorld } from '../support/world.js';

beforeEach(useBinary);

const MARKER = 'Mark3r';
const [USER, PASSWORD, PATH, QUERY] = ['user', 'password', 'path', 'query'].map((part) => MARKER + part);

function answers(calls, fields) {
  const answer = ({ id }) => ({ jsonrpc: '2.0', id, ...fields });
  return JSON.stringify(Array.isArray(calls) ? calls.map(answer) : answer(calls));
}

/** The ways in which a node may hand back what it was sent, each as a status and a body. */
const ECHOES = {
  'a JSON-RPC error': (calls, echo) => [200, answers(calls, { error: { code: -32000, message: echo } })],
  'an HTTP error': (_calls, echo) => [400, echo],
  'a result': (calls, echo, raw) => [200, answers(calls, { result: raw ?? echo })],
};

/** A relay to the chain that answers the calls matching `echoes` with their own URL, credentials and body. */
function echoingNode(reply) {
  const node = { echoes: undefined, heard: [] };
  node.start = async (chain) => {
    const relay = createServer(async (request, response) => {
      try {
        const body = await text(request);
        const { authorization } = request.headers;
        const calls = JSON.parse(body);
        const raw = /eth_sendRawTransaction.*?"(0x[0-9a-f]+)"/.exec(body)?.[1];
        const credentials = `${request.url} ${authorization} ${atob(authorization.split(' ')[1])}`;
        node.heard.push({ raw, credentials });
        if (node.echoes?.test(body)) {
          const [status, echo] = reply(calls, `${credentials} ${raw} ${body}`, raw);
          response.writeHead(status).end(echo);
          return;
        }
        const headers = { 'content-type': 'application/json' };
        response.end(await (await fetch(chain.url, { method: 'POST', headers, body })).text());
      } catch {
        response.destroy();
      }
    });
    await once(relay.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => relay.close().closeAllConnections());
    return `http://${USER}:${PASSWORD}@127.0.0.1:${relay.address().port}/v2/${PATH}?key=${QUERY}`;
  };
  return node;
}

test.each(Object.keys(ECHOES))(
  'no result, log or file holds a secret that a node echoes as %s',
  async (how) => {
    const node = echoingNode(ECHOES[how]);
    const { home, server, agent, accountId, chain } = await startWorld({ via: node.start });
    const simulated = await agent.simulate('invoice-17');
    const { requestId } = simulated;

    node.echoes = /eth_sendRawTransaction/;
    expect((await agent.execute(simulated)).state).toBe('broadcast');
    await server.call('list_transactions');
    const runs = [await home.run(['transfer', 'status', requestId])];

    node.echoes = /eth_call|eth_estimateGas/;
    await server.refusal('simulate_transaction', agent.input('invoice-19'));
    node.echoes = /./;
    await server.refusal('get_balance', { accountId, chain: chain.id });
    await agent.status(simulated);
    runs.push(await home.run(['balance']));

    node.echoes = undefined;
    expect((await agent.status(simulated, 45)).state).toBe('confirmed');
    runs.push(await home.run(['replay', requestId, '--json']));
    await server.close();
    const { mnemonic } = await home.json(['account', 'export', accountId]);

    const signed = [...new Set(node.heard.flatMap(({ raw }) => raw ?? []))];
    expect(signed.length).toBeGreaterThan(0);
    for (const part of [USER, PASSWORD, PATH, QUERY]) expect(node.heard[0].credentials).toContain(part);
    const keys = [
      Buffer.from(home.env.WAYBILL_MASTER_KEY, 'base64'),
      Buffer.from(mnemonicToAccount(mnemonic).getHdKey().privateKey),
      ...signed.map((raw) => Buffer.from(raw.slice(2), 'hex')),
    ];
    const secrets = [
      MARKER,
      btoa(`${USER}:${PASSWORD}`).slice(0, 24),
      mnemonic.split(' ').slice(0, 4).join(' '),
      // Either end will do to show a leak, since an echo may have been cut short.
      ...keys
        .flatMap((key) => [key.toString('hex'), key.toString('base64')])
        .flatMap((spelt) => [spelt.slice(0, 24), spelt.slice(-24)]),
    ];
    const places = { ...filesUnder(home.root), results: server.results, log: server.stderr, runs };
    for (const [place, content] of Object.entries(places)) {
      if (place.endsWith('config.toml')) continue;
      const held = JSON.stringify(content).toLowerCase();
      expect(
        secrets.filter((secret) => held.includes(secret.toLowerCase())),
        place,
      ).toEqual([]);
    }
  },
);
