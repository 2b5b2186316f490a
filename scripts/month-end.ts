// Plays everybody but the company in docs/month-end.md, on the chain of `waybill dev`.
import { readFileSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import {
  type Abi,
  type Address,
  createTestClient,
  encodeFunctionData,
  erc20Abi,
  getAddress,
  type Hex,
  http,
  keccak256,
  parseAbi,
  parseEther,
  parseEventLogs,
  parseUnits,
  publicActions,
  toHex,
  walletActions,
  zeroAddress,
} from 'viem';
import { anvil } from 'viem/chains';

const USDC = '0x2222222222222222222222222222222222222222';
const PAYEES = 60;
const { ANVIL_URL, INIT_CWD = '.' } = process.env;
if (!ANVIL_URL) throw new Error('Paste the export line of `waybill dev` first.');

const chain = createTestClient({ chain: anvil, mode: 'anvil', transport: http(ANVIL_URL) })
  .extend(publicActions)
  .extend(walletActions);
const [bank = zeroAddress, ...customers] = await chain.getAddresses();

async function send(account: Address, to: Address | undefined, data: Hex) {
  const hash = await chain.sendTransaction({ account, to, data });
  for (; ; await sleep(20)) {
    const receipt = await chain.getTransactionReceipt({ hash }).catch(() => undefined);
    if (receipt?.status === 'reverted') throw new Error(`${hash} reverted.`);
    if (receipt) return receipt;
  }
}

const mint = (to: Address, dollars: string) =>
  send(
    bank,
    USDC,
    encodeFunctionData({
      abi: parseAbi(['function mint(address, uint256)']),
      args: [to, parseUnits(dollars, 6)],
    }),
  );

async function deploy(artifact: string): Promise<{ abi: Abi; address: Address }> {
  const path = createRequire(import.meta.url).resolve(
    `@safe-global/safe-contracts/build/artifacts/contracts/${artifact}.json`,
  );
  const { abi, bytecode }: { abi: Abi; bytecode: Hex } = JSON.parse(readFileSync(path, 'utf8'));
  return { abi, address: (await send(bank, undefined, bytecode)).contractAddress ?? zeroAddress };
}

/** A Safe with one owner, behind its proxy, as Safe's own app makes one. */
async function newSafe(): Promise<Address> {
  const [safe, factory] = [
    await deploy('Safe.sol/Safe'),
    await deploy('proxies/SafeProxyFactory.sol/SafeProxyFactory'),
  ];
  const args = [[bank], 1n, zeroAddress, '0x', zeroAddress, zeroAddress, 0n, zeroAddress];
  const setup = encodeFunctionData({ abi: safe.abi, functionName: 'setup', args });
  const create = encodeFunctionData({
    abi: factory.abi,
    functionName: 'createProxyWithNonce',
    args: [safe.address, setup, 0n],
  });
  const { logs } = await send(bank, factory.address, create);
  const [created] = parseEventLogs({
    abi: parseAbi(['event ProxyCreation(address indexed proxy, address singleton)']),
    logs,
  });
  if (!created) throw new Error('No Safe was made.');
  return created.args.proxy;
}

/** Funds the company, and saves its two sheets as a spreadsheet with European settings would. */
async function prepare(company: Address): Promise<void> {
  await chain.setBalance({ address: company, value: parseEther('1') });
  await mint(company, '100000');
  const suppliers = Array.from({ length: PAYEES - 1 }, (_, index) => [
    `Supplier ${index + 1}`,
    getAddress(keccak256(toHex(index)).slice(0, 42)),
  ]);
  const payees = [['Design studio', await newSafe()], ...suppliers];
  const amount = new Intl.NumberFormat('de-DE', { minimumFractionDigits: 2 });
  const invoices = payees.map(([name], index) => [
    name,
    amount.format(1250.5 - 10 * index),
    `INV-${1001 + index}`,
    'December',
  ]);
  const save = (name: string, rows: (string | undefined)[][]) =>
    writeFileSync(join(INIT_CWD, name), rows.map((row) => `${row.join(';')}\r\n`).join(''));
  save('payees.csv', [['Name', 'Wallet address'], ...payees]);
  save('december.csv', [
    ['Payments for December', '', '', ''],
    ['', '', '', ''],
    ['Payee', 'Amount', 'Invoice No.', 'Note'],
    ...invoices,
  ]);
  // From here on the payout moves only as fast as `killHalfWay` makes blocks.
  await chain.setAutomine(false);
}

async function killHalfWay(company: Address, pid: number): Promise<void> {
  while ((await chain.getTransactionCount({ address: company })) < PAYEES / 2) {
    // This throws if the process has ended by itself.
    process.kill(pid, 0);
    await chain.mine({ blocks: 1 });
    await sleep(100);
  }
  process.kill(pid, 'SIGKILL');
  await chain.mine({ blocks: 1 });
  await chain.setAutomine(true);
  console.log(
    `Killed it with ${await chain.getTransactionCount({ address: company })} of ${PAYEES} invoices paid.`,
  );
}

async function payAsCustomers(company: Address): Promise<void> {
  for (const [index, dollars] of ['12000', '4500.25'].entries()) {
    const customer = customers[index] ?? bank;
    await mint(customer, dollars);
    await send(
      customer,
      USDC,
      encodeFunctionData({
        abi: erc20Abi,
        functionName: 'transfer',
        args: [company, parseUnits(dollars, 6)],
      }),
    );
  }
}

const [act, company = '', pid] = process.argv.slice(2);
if (act === 'prepare') await prepare(getAddress(company));
else if (act === 'kill-half-way') await killHalfWay(getAddress(company), Number(pid));
else if (act === 'pay') await payAsCustomers(getAddress(company));
else throw new Error('Give prepare, kill-half-way or pay, and then the address of the company.');
