import { newAddress, startChain } from './chain.js';
import { BIN, makeHome } from './home.js';
import { startServe } from './serve.js';
import { connectToken } from './tokens-connect.js';
import { configFor } from './world.js';

export const WAYS = ['stdio', 'http', 'relay'];

/** A funded account, and how a client reaches it: a `command` to spawn, or a `url` and its `token`. */
export async function startWay(way) {
  const chain = await startChain();
  const home = makeHome({ config: configFor(chain.id, chain.url) });
  const { accountId, addresses } = await home.json(['account', 'create']);
  await chain.fund(addresses.evm);
  const world = { chain, home, accountId, address: addresses.evm, recipient: newAddress() };
  const spawning = (command, env) => ({ command: process.execPath, args: [BIN, command], env });
  if (way === 'stdio') return { ...world, target: spawning('mcp', home.env) };
  const { token } = await connectToken(home, 'agent', ['--budget', '1 ETH']);
  const { url } = await startServe(home, { tools: 'payments,wallet' });
  const relayEnv = makeHome({ env: { WAYBILL_URL: url, WAYBILL_TOKEN: token } }).env;
  return { ...world, target: way === 'http' ? { url, token } : spawning('relay', relayEnv) };
}

/** What the chain and the journal show of the payments to the recipient. */
export const paymentsIn = async ({ chain, home, address, recipient }) => ({
  received: await chain.balance(recipient),
  sent: await chain.count(address),
  askedBy: home.entries().flatMap(({ event, actor }) => (event.type === 'Simulated' ? actor.name : [])),
});
