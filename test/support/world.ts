import { newAddress, startChain } from './chain.js';
import { makeHome } from './home.js';

/** `settings` are more lines for the chain's table, and `policy` is the body of its policy. */
export function configFor(chainId, url, { settings = '', policy, top = '' } = {}) {
  const urls = Array.isArray(url) ? `rpc_urls = ${JSON.stringify(url)}` : `rpc_url = "${url}"`;
  return `${top}\n[chains."${chainId}"]\n${urls}\n${settings}\n${policy === undefined ? '' : `[policy."${chainId}"]\n${policy}\n`}`;
}

export const approvalOf = ({ preflight }) => ({
  simulationId: preflight.simulationId,
  intentDigest: preflight.intentDigest,
});

/** What an agent does with one account on one chain, through one server. */
export function payer(server, accountId, chain, to) {
  const input = (idempotencyKey, { amount = '0.01', to: recipient = to, ...more } = {}) => ({
    accountId,
    chain,
    operation: { type: 'transfer', asset: 'native', to: recipient, amount },
    idempotencyKey,
    ...more,
  });
  const simulate = (key, fields) => server.call('simulate_transaction', input(key, fields));
  const execute = (simulated, waitSeconds) =>
    server.call('execute_transaction', { ...approvalOf(simulated), waitSeconds });
  return {
    server,
    input,
    simulate,
    execute,
    pay: (idempotencyKey, fields) =>
      server.call('pay', { to, amount: '0.01', asset: 'native', idempotencyKey, ...fields }),
    /** Simulates and executes. Without `waitSeconds` it returns once the bytes have left. */
    send: async (key, { waitSeconds, ...fields } = {}) => execute(await simulate(key, fields), waitSeconds),
    status: ({ requestId }, waitSeconds) => server.call('get_transaction_status', { requestId, waitSeconds }),
  };
}

/** A chain, a home, a server and a funded account. `via` may put something between the server and the chain. */
export async function startWorld({
  chainId,
  args,
  via = async (chain) => chain.url,
  env,
  funds = '10',
  ...config
} = {}) {
  const chain = await startChain({ chainId, args });
  const url = await via(chain);
  const home = makeHome({ config: configFor(chain.id, url, config), env });
  const server = await home.server();
  const { accountId, addresses } = await server.call('create_wallet', { label: 'payer' });
  await chain.fund(addresses.evm, funds);
  const recipient = newAddress();
  return {
    chain,
    url,
    home,
    server,
    accountId,
    address: addresses.evm,
    recipient,
    agent: payer(server, accountId, chain.id, recipient),
    /** An agent on another server of the same home. */
    newAgent: async (options) => payer(await home.server(options), accountId, chain.id, recipient),
    /** The types of the journal's events, for one request or for all. */
    events: (request) =>
      home
        .entries()
        .filter((entry) => !request || entry.request === request.requestId)
        .map(({ event }) => event.type),
  };
}
