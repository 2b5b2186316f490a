import * as z from 'zod';
import { parseJson } from '../../../core/json.js';
import { CITRATE } from '../reader/types.js';
import { type Finding, fail } from './reports.js';

const Hex = z
  .string()
  .regex(/^0x[0-9a-f]*$/i)
  .toLowerCase();
const HexQuantity = z.string().regex(/^0x[0-9a-f]{1,12}$/i);
const Quantity = z.int().min(0).or(HexQuantity.transform(Number));

/** As the node gave them. `calls` are the addresses that the constructor called. */
const DryRun = z.object({
  transaction: z.object({ hash: Hex, input: Hex, to: Hex.nullish(), chainId: Quantity.nullish() }),
  receipt: z.object({
    transactionHash: Hex,
    status: Quantity,
    contractAddress: Hex.nullish(),
    gasUsed: Quantity,
  }),
  calls: z.array(Hex).default([]),
});

const isCitratePrecompile = (address: bigint) =>
  (address >= 0x100n && address <= 0x13fn) ||
  (address >= 0x200n && address <= 0x209n) ||
  [0x1000n, 0x1002n, 0x1003n].includes(address);

const [PUSH1, PUSH20, PUSH32] = [0x60, 0x73, 0x7f];

// What follows an address in solc's output: GAS and a call, or the mask that cuts a word to 160 bits.
const USED_AS_ADDRESS = /^(5a(f1|f2|f4|fa)|6001600160a01b0316|73f{40}16)/;

/** Small numbers are also offsets and jump targets, so one counts only where it is used as an address. */
function precompilesIn(initcode: string): bigint[] {
  const found: bigint[] = [];
  for (let at = 2; at < initcode.length; ) {
    const opcode = Number.parseInt(initcode.slice(at, at + 2), 16);
    const end = at + 2 + (opcode >= PUSH1 && opcode <= PUSH32 ? 2 * (opcode - PUSH1 + 1) : 0);
    const value = BigInt(`0x0${initcode.slice(at + 2, end)}`);
    const isAddress = opcode === PUSH20 || USED_AS_ADDRESS.test(initcode.slice(end, end + 44));
    if (isCitratePrecompile(value) && isAddress) found.push(value);
    at = end;
  }
  return found;
}

export function judgeDryRun(text: string, { chain, initcode }: { chain: string; initcode: string }): Finding {
  const { data } = DryRun.safeParse(parseJson(text));
  if (!data) return fail('The report is not a JSON object with a transaction and its receipt.');
  const { transaction, receipt, calls } = data;
  if (transaction.to || transaction.input !== initcode) return fail('It did not deploy exactly this code.');
  if (receipt.transactionHash !== transaction.hash) return fail('The receipt is of another transaction.');
  if (transaction.chainId && `eip155:${transaction.chainId}` !== chain)
    return fail('It ran on another chain.');
  const counts = { gasUsed: receipt.gasUsed };
  if (receipt.status !== 1 || !receipt.contractAddress) return fail('The deploy reverted.', counts);
  // On anvil, Citrate's precompiles are empty accounts, so any call to one succeeds and proves nothing.
  const called = calls.map((to) => BigInt(`0x0${to.slice(2)}`)).filter(isCitratePrecompile);
  const [used] = chain === CITRATE ? [...called, ...precompilesIn(initcode)] : [];
  if (used === undefined) return { pass: true, reason: `It deployed, using ${receipt.gasUsed} gas.`, counts };
  const address = `0x${used.toString(16).padStart(4, '0')}`;
  return fail(`It uses Citrate's precompile ${address}, which a fork cannot run.`, counts);
}
