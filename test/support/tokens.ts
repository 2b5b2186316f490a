import { decodeFunctionResult, encodeFunctionData, parseEther, parseUnits, toHex } from 'viem/utils';
import { newAddress } from './chain.js';
import { CONTRACTS } from './solidity.js';

export const ROUTER = '0x6A000F20005980200259B80c5102003040001068';

/** The native coin, in the place of a token in `setRate`. */
export const COIN = { address: '0xEeeeeEeeeEeEeeEeEeEeeEEEeeeeEeeeeeeeEEeE', decimals: 18 };

const KINDS = { plain: 'PlainToken', usdt: 'UsdtLikeToken', false: 'FalseToken', taxed: 'TaxedToken' };

/** Sends as anyone, paying their gas, and gives the receipt. With automining off, it mines the whole pool. */
export async function sendAs({ rpc }, from, { to, data, value = 0 }) {
  const gas = 1_000_000n;
  const gasPrice = BigInt(await rpc('eth_gasPrice'));
  const balance = BigInt(await rpc('eth_getBalance', from, 'latest'));
  const needed = gas * gasPrice + BigInt(value);
  if (balance < needed) await rpc('anvil_setBalance', from, toHex(needed));
  await rpc('anvil_impersonateAccount', from);
  const fields = { from, to, data, value: toHex(BigInt(value)), gas: toHex(gas), gasPrice: toHex(gasPrice) };
  const hash = await rpc('eth_sendTransaction', fields);
  if (!(await rpc('anvil_getAutomine'))) await rpc('evm_mine');
  for (;;) {
    const receipt = await rpc('eth_getTransactionReceipt', hash);
    if (receipt) return receipt;
  }
}

/** Puts a contract's code at an address, with no transaction. */
export async function placeContract(chain, name, address = newAddress()) {
  const { abi, code } = CONTRACTS[name];
  await chain.rpc('anvil_setCode', address, code);
  return contractAt(chain, abi, address);
}

export function contractAt(chain, abi, address) {
  const encode = (functionName, ...args) => encodeFunctionData({ abi, functionName, args });
  async function sendFrom(from, functionName, ...args) {
    const receipt = await sendAs(chain, from, { to: address, data: encode(functionName, ...args) });
    if (receipt.status !== '0x1') throw new Error(`${functionName} reverted`);
    return receipt;
  }
  return {
    address,
    abi,
    encode,
    sendFrom,
    send: (functionName, ...args) => sendFrom(newAddress(), functionName, ...args),
    async read(functionName, ...args) {
      const data = await chain.rpc(
        'eth_call',
        { to: address, data: encode(functionName, ...args) },
        'latest',
      );
      return decodeFunctionResult({ abi, functionName, data });
    },
  };
}

/**
 * `kind` is `plain`, `usdt`, `false` or `taxed`. The last two act as plain ones until `setFailing` or `setTax`.
 * Amounts go in as decimal strings and come out in base units.
 */
export async function deployToken(chain, kind = 'plain', { decimals = 6, symbol = 'TEST', address } = {}) {
  const token = await placeContract(chain, KINDS[kind], address);
  await token.send('setUp', symbol, decimals);
  const units = (amount) => parseUnits(amount, decimals);
  return {
    ...token,
    decimals,
    units,
    mint: (to, amount) => token.send('mint', to, units(amount)),
    /** Sent as the owner, so it uses one of their nonces. */
    approve: (owner, spender, amount) => token.sendFrom(owner, 'approve', spender, units(amount)),
    balanceOf: (owner) => token.read('balanceOf', owner),
    allowance: (owner, spender) => token.read('allowance', owner, spender),
    setFailing: (failing) => token.send('setFailing', failing),
    setTax: (bps) => token.send('setTax', BigInt(bps)),
  };
}

/** Its `pull(token, to, value)` and `pullAll(token, to)` move the caller's tokens under an allowance. */
export const deployPuller = (chain) => placeContract(chain, 'Puller');

export async function deployRouter(chain) {
  const router = await placeContract(chain, 'PausableRouter', ROUTER);
  await chain.rpc('anvil_setBalance', ROUTER, toHex(parseEther('1000000')));
  return {
    ...router,
    /** `price` is how much of `dest` one whole `src` buys, as a decimal string. Either may be `COIN`. */
    setRate: (src, dest, price) =>
      router.send(
        'setRate',
        src.address,
        dest.address,
        parseUnits(price, dest.decimals),
        10n ** BigInt(src.decimals),
      ),
    setPaused: (paused) => router.send('setPaused', paused),
  };
}
