import { formatAmount, min } from '../../core/amounts.js';
import type { Codec } from '../../core/codec.js';
import type { Reading, Revalidation, Setting, Simulation } from '../../core/driver.js';
import { WaybillError } from '../../core/errors.js';
import { assertFreshBlock } from '../../core/freshness.js';
import type { Intent, Operation } from '../../core/intent.js';
import { orUndefined } from '../rpc/endpoint.js';
import { type EvmCall, evmCall } from './codec.js';
import { execute, later } from './execution.js';
import { quoteFees, readGasPrices, SURCHARGE_WARNING } from './fees.js';
import { kindOf } from './kinds.js';
import { NATIVE, NATIVE_DECIMALS } from './native.js';
import { type Node, readCounts, readHeader } from './node.js';
import { blockOf, Quantity } from './schemas.js';
import { assertNoWorse } from './worsening.js';

const PLAIN_TRANSFER_GAS = 21_000n;

export async function readAccount(node: Node, signer: string, value: string): Promise<Reading> {
  const { endpoint, head, genesis, observedAt, at } = node;
  const [balance, counts] = await Promise.all([
    endpoint.read(Quantity, 'eth_getBalance', signer, at),
    readCounts(node, signer),
  ]);
  if (balance < BigInt(value)) {
    throw new WaybillError('insufficient_funds', {
      message: `${signer} holds ${formatAmount(balance, NATIVE_DECIMALS)}, which is less than the amount.`,
      hint: 'Fund the account, then simulate again with the same idempotency key.',
    });
  }
  return { block: blockOf(head), observedAt, genesis, counts, balances: { [NATIVE]: balance } };
}

/** More than the intrinsic gas means that code runs or that an L1 cost is folded in, and both can move. */
export function gasLimit(estimate: bigint, cap: bigint | undefined): bigint {
  if (estimate === 0n || (cap !== undefined && estimate > cap)) {
    throw new WaybillError('simulation_failed', {
      message: `The node's estimate of ${estimate} gas is not one that this chain accepts.`,
      hint: 'Nothing was signed. Check the recipient and the node.',
    });
  }
  return estimate <= PLAIN_TRANSFER_GAS ? estimate : min((estimate * 13n) / 10n, cap);
}

/** A cancel that reserved a call's gas could offer only a fraction of the price that the ceiling allows. */
export async function cancelGasFor({ endpoint, at }: Node, signer: string): Promise<bigint | undefined> {
  const estimate = await orUndefined(
    endpoint.read(Quantity, 'eth_estimateGas', { from: signer, to: signer }, at),
  );
  // It is signed later, when an L1 cost that is folded into gas may have risen.
  return estimate && (estimate <= PLAIN_TRANSFER_GAS ? estimate : estimate * 2n);
}

export async function simulate(
  node: Node,
  codec: Codec,
  {
    signer,
    operation,
    setting,
    feeBudget,
  }: { signer: string; operation: Operation; setting: Setting; feeBudget?: bigint },
): Promise<Simulation> {
  const { network, head } = node;
  assertFreshBlock(network.id, head, network.clock.now());
  const kind = kindOf(operation);
  const { call: step, description } = await kind.draft(node, signer, operation);
  const rehearsal = later(kind.rehearse(node, signer, step, setting));
  const estimate = later(execute(node, 'eth_estimateGas', Quantity, signer, step));
  const cancelling = step.data === '0x' ? undefined : later(cancelGasFor(node, signer));
  const prices = later(readGasPrices(node));
  const reading = await readAccount(node, signer, step.value);
  const { outflows, inflows, completeness, balances, warnings, consequences } = await rehearsal;
  const padded = gasLimit(await estimate, network.rules.gasCap);
  const gas = step.gas === undefined ? padded : min(BigInt(step.gas), network.rules.gasCap);
  const cancelGas = await cancelling;
  const call: EvmCall = {
    ...step,
    gas: `${gas}`,
    ...(cancelGas && cancelGas < gas ? { cancelGas: `${cancelGas}` } : {}),
  };
  const { market, floor, hasSurcharge } = await quoteFees(node, call, await prices);
  if (hasSurcharge) warnings.push(SURCHARGE_WARNING);
  if (network.rules.latestStateOnly) {
    const after = (await readHeader(node.endpoint, 'latest')) ?? head;
    warnings.push(
      `This chain serves only its latest state, which was read between blocks ${head.number} and ${after.number}.`,
    );
  }
  const fees = feeBudget === undefined ? market : codec.fit(call, floor, market, feeBudget);
  return {
    ...reading,
    balances: { ...balances, ...reading.balances },
    call,
    fees,
    transfers: outflows,
    ...(inflows.length > 0 && { inflows }),
    description: consequences ? `${description} ${consequences}` : description,
    completeness,
    warnings,
  };
}

export async function revalidate(
  node: Node,
  codec: Codec,
  intent: Intent,
  setting: Setting,
): Promise<Revalidation> {
  assertFreshBlock(node.network.id, node.head, node.network.clock.now());
  const { signer } = intent.lane;
  const call = evmCall(intent.call);
  const rehearsal = later(kindOf(intent.operation).rehearse(node, signer, call, setting));
  const quote = later(quoteFees(node, call, { legacy: true, base: node.head.baseFeePerGas ?? 0n, tip: 0n }));
  // Last in the batch, so that the nonces are read after the call has been run again.
  const reading = await readAccount(node, signer, call.value);
  const found = await rehearsal;
  assertNoWorse(intent, found);
  return {
    ...reading,
    balances: { ...found.balances, ...reading.balances },
    minimumFee: codec.worstCaseFee(call, (await quote).floor),
    runsCode: found.runsCode,
  };
}
