import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { newAddress, startChain } from './chain.js';
import { startProxy } from './faults/proxy.js';
import { makeHome } from './home.js';
import { deployToken } from './tokens.js';
import { approvalOf, configFor } from './world.js';

export const COMPANY_TOOLS = ['mcp', '--tools', 'payments,wallet,requests,payouts,incoming,contracts'];

/** Invoices for 1, 2, 3 and so on, each to an address of its own. */
export const invoices = (count, from = 1) =>
  Array.from({ length: count }, (_, index) => ({
    to: newAddress(),
    amount: `${from + index}`,
    invoice: `INV-${from + index}`,
  }));

/** An account with 1000 USDC behind a proxy, and no server running. `config` is given to `configFor`. */
export async function startCompany({ chainId, args, kind, env, settings = '', ...config } = {}) {
  const chain = await startChain({ chainId, args });
  const [token, proxy] = await Promise.all([
    deployToken(chain, kind, { symbol: 'USDC' }),
    startProxy(chain.url),
  ]);
  const configWith = (more) =>
    configFor(chain.id, proxy.url, {
      settings: `tokens = { USDC = "${token.address}" }\n${settings}`,
      ...config,
      ...more,
    });
  const home = makeHome({ config: configWith(), env });
  const { accountId, addresses } = await home.json(['account', 'create', '--label', 'company']);
  await chain.fund(addresses.evm);
  await token.mint(addresses.evm, '1000');
  let files = 0;
  function save(text) {
    const path = join(home.root, `${++files}.csv`);
    writeFileSync(path, text);
    return path;
  }
  const sheet = (rows) =>
    save(
      ['to,amount,invoice', ...rows.map(({ to, amount, invoice }) => `${to},${amount},${invoice}`)].join(
        '\n',
      ),
    );
  const sending = (rows, flags) => [
    'payout',
    'send',
    typeof rows === 'string' ? rows : sheet(rows),
    '--asset',
    'USDC',
    ...(flags ?? ['--yes']),
  ];
  return {
    ...{ chain, token, proxy, home, accountId, address: addresses.evm, configWith, save, sending },
    send: (rows, { flags, ...options } = {}) => home.json(sending(rows, flags), options),
    refusal: (rows, flags) => home.refusal(sending(rows, flags)),
    /** What each row's recipient holds, in whole tokens. */
    held: (rows) => Promise.all(rows.map(async ({ to }) => `${Number(await token.balanceOf(to)) / 1e6}`)),
    async agent() {
      const server = await home.server({ args: COMPANY_TOOLS });
      const execute = (view, waitSeconds = 25) =>
        server.call('execute_transaction', { ...approvalOf(view), waitSeconds });
      const pay = ({ to, amount, invoice }) =>
        server.call('pay', { to, amount, asset: 'USDC', idempotencyKey: invoice, waitSeconds: 25 });
      return Object.assign(server, { execute, pay });
    },
  };
}

export const amountsOf = (rows) => rows.map(({ amount }) => amount);
