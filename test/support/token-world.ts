import { newAddress, startChain } from './chain.js';
import { on, rpcError, startProxy } from './faults/proxy.js';
import { makeHome } from './home.js';
import { deployToken } from './tokens.js';
import { approvalOf, configFor } from './world.js';

export const WITHOUT_SIMULATION = on('eth_simulateV1', () => rpcError('the method does not exist'));

/**
 * An account with 1000 of a token that the configuration calls CASH, behind a proxy.
 * `policy` is given the token, and whatever `prepare` has placed on the chain.
 */
export async function startTokenWorld({ kind, prepare = async () => ({}), policy = () => undefined } = {}) {
  const chain = await startChain();
  const token = await deployToken(chain, kind, { symbol: 'USDC' });
  const placed = { token, recipient: newAddress(), ...(await prepare(chain)) };
  const proxy = await startProxy(chain.url);
  const configWith = (rules) =>
    configFor(chain.id, proxy.url, { settings: `tokens = { CASH = "${token.address}" }`, policy: rules });
  const home = makeHome({ config: configWith(policy(placed)) });
  const server = await home.server();
  const { accountId, addresses } = await server.call('create_wallet');
  await chain.fund(addresses.evm);
  await token.mint(addresses.evm, '1000');

  let keys = 0;
  const input = (operation) => ({ accountId, chain: chain.id, operation, idempotencyKey: `key-${keys++}` });
  const simulate = (operation) => server.call('simulate_transaction', input(operation));
  const execute = (request, waitSeconds = 25) =>
    server.call('execute_transaction', { ...approvalOf(request), waitSeconds });
  return {
    ...placed,
    chain,
    proxy,
    home,
    server,
    accountId,
    address: addresses.evm,
    configWith,
    simulate,
    execute,
    send: async (operation) => execute(await simulate(operation)),
    refusal: (operation) => server.refusal('simulate_transaction', input(operation)),
    status: ({ requestId }) => server.call('get_transaction_status', { requestId, waitSeconds: 25 }),
    pay: (amount, fields) => ({ type: 'transfer', asset: 'CASH', to: placed.recipient, amount, ...fields }),
  };
}

export const callTo = (contract, ...call) => ({
  type: 'contract_call',
  to: contract.address,
  data: contract.encode(...call),
});

/** A preflight's outflows, less the fee, or its inflows or movements, one phrase each. */
export const told = (flows = []) =>
  flows
    .filter(({ kind }) => kind !== 'network_fee')
    .map(
      ({ kind = 'inflow', amount, asset, assetName, to }) => `${kind} ${amount} ${assetName ?? asset} ${to}`,
    );
