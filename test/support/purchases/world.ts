import { readFileSync } from 'node:fs';
import { mnemonicToAccount } from 'viem/accounts';
import { expect, onTestFinished } from 'vitest';
import { startChain } from '../chain.js';
import { faultyMachine } from '../faults/machine.js';
import { startProxy } from '../faults/proxy.js';
import { makeHome } from '../home.js';
import { configFor } from '../world.js';
import { REPORT, startSeller } from './seller.js';
import { CHAIN_ID, placeUsdc } from './usdc.js';

const SERVER = { args: ['mcp', '--tools', 'wallet,requests,fetch,signing'] };

/** An account with 10 USDC and no coin, and a seller. `policy` is given the seller, and `fetch` is more of that table. */
export async function startShop({ policy = () => undefined, fetch = '', settings } = {}) {
  // Its final block is two behind its head.
  const chain = await startChain({ chainId: CHAIN_ID, args: ['--slots-in-an-epoch', '1'] });
  const usdc = await placeUsdc(chain);
  const [seller, proxy, machine] = [
    await startSeller(chain, usdc),
    await startProxy(chain.url),
    faultyMachine(),
  ];
  onTestFinished(seller.close);
  const top = `[fetch]\nallow_private = ["${seller.origin}"]\n${fetch}`;
  const configWith = (rules) => configFor(chain.id, proxy.url, { top, settings, policy: rules });
  const home = makeHome({ config: configWith(policy(seller)), env: machine.env });
  const server = await home.server(SERVER);
  const { accountId, addresses } = await server.call('create_wallet');
  await usdc.mint(addresses.evm, '10');
  const order = (path, fields) => ({
    url: seller.url(path),
    maxAmount: '0.05',
    idempotencyKey: 'report-17',
    ...fields,
  });
  const status = ({ requestId }) => shop.server.call('get_transaction_status', { requestId });
  const shop = {
    ...{ chain, usdc, seller, proxy, machine, home, server, accountId, configWith, order, status },
    address: addresses.evm,
    buy: (path, fields) => shop.server.call('pay_url', order(path, fields)),
    refusal: (path, fields) => shop.server.refusal('pay_url', order(path, fields)),
    async restart() {
      await shop.server.close();
      shop.server = await home.server(SERVER);
    },
    /** Makes what is mined final, and gives the request's status once that matches. */
    async settle(request, expected = { final: true }) {
      await chain.mine(2);
      await expect.poll(() => status(request)).toMatchObject(expected);
      return status(request);
    },
    /** Moves the clock of this process and the chain's on together, and mines one block. */
    async pass(seconds) {
      const { now } = Date;
      Date.now = () => now() + seconds * 1000;
      onTestFinished(() => {
        Date.now = now;
      });
      await chain.rpc('evm_setNextBlockTimestamp', Math.floor(Date.now() / 1000));
      await chain.mine();
    },
    /** Submits an authorization, as anyone who holds it can. */
    submit: ({ from, to, value, validAfter, validBefore, nonce, signature }) =>
      usdc.send('transferWithAuthorization', from, to, value, validAfter, validBefore, nonce, signature),
    /** The account's key, in somebody else's hands. */
    signer: async () => mnemonicToAccount((await home.json(['account', 'export', accountId])).mnemonic),
    journal: () => readFileSync(home.journalFile, 'utf8'),
    events: ({ requestId }) =>
      home
        .entries()
        .filter(({ request }) => request === requestId)
        .map(({ event }) => event.type),
  };
  return shop;
}

export const DELIVERED = {
  delivered: true,
  response: { status: 200, untrustedBody: JSON.stringify(REPORT) },
};
export const UNDELIVERED = {
  state: 'confirmed',
  delivered: false,
  next: expect.stringContaining('It is paid, and nothing was delivered.'),
};
