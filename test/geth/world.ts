import { generatePrivateKey, privateKeyToAccount } from 'viem/accounts';
import { encodeFunctionData, parseEther } from 'viem/utils';
import { expect } from 'vitest';
import { newAddress } from '../support/chain.js';
import { startProxy } from '../support/faults/proxy.js';
import { makeHome } from '../support/home.js';
import { startParaswap } from '../support/paraswap.js';
import { importAccount } from '../support/set-up.js';
import { CONTRACTS } from '../support/solidity.js';
import { COIN, ROUTER } from '../support/tokens.js';
import { approvalOf, configFor, payer } from '../support/world.js';
import { startGeth } from './node.js';

export const FORKS = [
  { fork: 'before Amsterdam', amsterdam: false },
  { fork: 'after Amsterdam', amsterdam: true },
];

/** It has a swap router, and no rules of its own in Waybill. */
const GNOSIS = 100;

function contractAt(name, address = newAddress()) {
  const { abi, code } = CONTRACTS[name];
  const call = (functionName, ...args) => ({
    to: address,
    data: encodeFunctionData({ abi, functionName, args }),
  });
  return { address, code, call };
}

/** An account with 100 of the coin and 1000 CASH, behind a proxy. A block is final at once, unless `settings` say otherwise. */
export async function startGethWorld({ amsterdam, chainId = GNOSIS, settings = 'final_depth = 1' }) {
  const [token, till, burner, router] = [
    contractAt('PlainToken'),
    contractAt('Till'),
    contractAt('GasBurner'),
    contractAt('Router', ROUTER),
  ];
  const code = Object.fromEntries([token, till, burner, router].map((each) => [each.address, each.code]));
  const chain = await startGeth({ chainId, amsterdam, code });
  const [proxy, api] = [await startProxy(chain.url), await startParaswap(chain)];
  const home = makeHome({
    config:
      configFor(chain.id, proxy.url, {
        settings: `tokens = { CASH = "${token.address}" }\n${settings}`,
        policy: `contracts = ["${till.address}", "${burner.address}"]\nallow_deploys = true`,
      }) + api.config,
  });
  const key = generatePrivateKey();
  const { accountId, addresses } = await importAccount(home, 'payer', key);
  await chain.send(
    { to: addresses.evm, value: parseEther('100') },
    token.call('setUp', 'CASH', 6),
    token.call('mint', addresses.evm, 1000_000_000n),
    token.call('mint', ROUTER, 10n ** 15n),
    router.call('setRate', token.address, COIN.address, parseEther('0.001'), 10n ** 6n),
    router.call('setRate', COIN.address, token.address, 1000_000_000n, 10n ** 18n),
  );
  const recipient = newAddress();
  const newAgent = async () => payer(await home.server(), accountId, chain.id, recipient);
  const agent = await newAgent();
  let keys = 0;
  const input = (operation) => ({ accountId, chain: chain.id, operation, idempotencyKey: `key-${keys++}` });
  return {
    ...{ chain, proxy, home, agent, newAgent, recipient, token, till, burner, input },
    address: addresses.evm,
    signer: privateKeyToAccount(key),
    /** Takes an operation to its end. */
    async run(operation) {
      const simulated = await agent.server.call('simulate_transaction', input(operation));
      const view = await agent.server.call('execute_transaction', {
        ...approvalOf(simulated),
        waitSeconds: 45,
      });
      expect(view).toMatchObject({ state: 'confirmed' });
      return view;
    },
    untilState: (request, state, asker = agent) =>
      expect.poll(async () => (await asker.status(request)).state).toBe(state),
    reconciles: async (checked) =>
      expect(await home.json(['audit', 'reconcile'])).toMatchObject({ discrepancies: [], checked }),
  };
}
