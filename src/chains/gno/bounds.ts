import { max, min, totalOf } from '../../core/amounts.js';
import type { Outflow } from '../../core/intent.js';
import type { GnoClient } from './client.js';
import { gasFeeOf, LIGHT_GAS } from './codec.js';
import { ugnot } from './coins.js';
import { depositOf, type GasPrice, gasFor, quote } from './gas.js';
import { carriesCode, sentBy, transfersFrom } from './messages.js';
import { termsFor } from './permissions.js';
import type { Execution } from './results.js';
import type { Message } from './wire.js';

export const DEFAULT_MAX_DEPOSIT = 10_000_000n;
// Room for 500 bytes that the simulation did not see, as when other calls land first.
const DEPOSIT_MARGIN = 50_000n;

// The ceiling is four times its least fee, so it covers all the gas that a simulation may use.
const UNSEEN_GAS = 250_000_000n;
// In ugnot, at the usual 100 a byte. Few of gno's example packages store more than ten times their source.
const DEPOSIT = { script: 1_000_000n, deploy: 2_000_000n, perSourceByte: 1000n, most: 100_000_000n };

export const UNCHECKED_WARNING =
  'The node runs a deploy or a script only once it is signed. Whether it compiles and succeeds, its gas, its deposit and its output were not checked, and the fee and deposit are upper bounds. If it then fails it is cancelled, for a small fee.';

interface Given {
  owner: string;
  mostGas: bigint;
  givenDeposit: bigint | undefined;
}

/** What a write is signed for, and the coins that it is known to move. */
interface Bounds {
  gas: bigint;
  maxDeposit: bigint;
  transfers: Outflow[];
  warnings: string[];
}

export function measured(ran: Execution, message: Message, { owner, mostGas, givenDeposit }: Given): Bounds {
  return {
    gas: gasFor(ran, mostGas),
    maxDeposit: givenDeposit ?? min(2n * depositOf(ran) + DEPOSIT_MARGIN, DEFAULT_MAX_DEPOSIT),
    transfers: carriesCode(message) ? transfersFrom(owner, ran) : sentBy(message, owner),
    warnings: [],
  };
}

function depositFor(message: Message): bigint {
  if (message['@type'] !== '/vm.m_addpkg') return DEPOSIT.script;
  const bytes = message.package.files.reduce((sum, { body }) => sum + Buffer.byteLength(body), 0);
  return min(DEPOSIT.deploy + DEPOSIT.perSourceByte * BigInt(bytes), DEPOSIT.most);
}

/** For a write that cannot be simulated unsigned. A small balance lowers both bounds, and policy lowers the fee. */
export async function estimated(
  client: GnoClient,
  message: Message,
  { owner, mostGas, givenDeposit }: Given,
  { balance, price, feeBudget }: { balance: bigint; price: GasPrice; feeBudget?: bigint },
): Promise<Bounds> {
  const terms = await termsFor(client, message, owner);
  const ceilingOf = (gas: bigint) => 2n * gasFeeOf(quote(gas, price).market);
  const spare = balance - totalOf(terms.charges.filter(({ asset }) => asset === 'native'));
  const forFees = min(spare / 4n, spare - (givenDeposit ?? 0n), feeBudget);
  const gas = min(max((UNSEEN_GAS * forFees) / ceilingOf(UNSEEN_GAS), LIGHT_GAS), UNSEEN_GAS, mostGas);
  const wanted = depositFor(message);
  // If a parked package's cap is too low, that shows only when an approver enables it, after the fee is paid.
  const maxDeposit = givenDeposit ?? (terms.parks ? wanted : max(min(wanted, spare - ceilingOf(gas)), 1n));
  const warnings = [UNCHECKED_WARNING];
  if (terms.parks) {
    warnings.push(
      `This chain parks a new package until an approver enables it. Only then is the code checked and the deposit taken, up to ${ugnot(maxDeposit)}, so leave that much in the account.`,
    );
    if (maxDeposit < wanted)
      warnings.push(`That cap may be too low to enable it. ${ugnot(wanted)} would very likely do.`);
  }
  return { gas, maxDeposit, transfers: terms.charges, warnings };
}
