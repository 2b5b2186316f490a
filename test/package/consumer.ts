// A program of someone who has installed the package. It is compiled and run against the installed copy.
import { randomBytes } from 'node:crypto';
import {
  createWaybill,
  type ErrorCode,
  JsonAccountStore,
  type StateName,
  WalletAccountService,
  type Waybill,
  WaybillError,
} from 'waybill';

const masterKey = randomBytes(32);
const waybill = await createWaybill({ home: 'home', masterKey, env: {} });
const { accountId } = await waybill.createWallet({ label: 'primary' });

const to = '0xd8dA6BF26964aF9D7eEd9e03E53415D37aA96045';
const operation = { type: 'transfer', asset: 'native', to, amount: '0.25' } as const;
const payment = { accountId, chain: 'eip155:1', operation, idempotencyKey: 'invoice-17' };
const outcome: StateName | ErrorCode = await waybill.simulateTransaction(payment).then(
  ({ state }) => state,
  (error: unknown) => (error instanceof WaybillError ? error.code : Promise.reject(error)),
);
await waybill.close();

const [account] = await new WalletAccountService(
  new JsonAccountStore('home/vault.json'),
  masterKey,
).listAccounts();
console.log(account?.label, outcome);

/** Types that had decayed to `any` would let these through. */
export async function misuse(library: Waybill) {
  // @ts-expect-error An amount is a string.
  await library.simulateTransaction({ ...payment, operation: { ...operation, amount: 0.25 } });
  await library.simulateTransaction({
    ...payment,
    operation: { type: 'swap', asset: 'native', amount: '1', forAsset: 'USDC' },
  });
  ['swap_no_route', 'realm_panic'] satisfies ErrorCode[];
  // @ts-expect-error No feature has this code.
  'no_such_code' satisfies ErrorCode;
  // @ts-expect-error No tool returns a mnemonic.
  return (await library.createWallet()).mnemonic;
}
