import { formatAmount, min } from '../../core/amounts.js';
import type { Codec } from '../../core/codec.js';
import type { Reading, Revalidation, Setting, Simulation } from '../../core/driver.js';
import { assertFreshBlock } from '../../core/freshness.js';
import type { Intent, Operation } from '../../core/intent.js';
import { evmCall } from './codec.js';
import { execute, later } from './execution.js';
import { quoteFees, readGasPrices, SURCHARGE_WARNING } from './fees.js';
import { callWithGas, cancelGasFor, gasLimit } from './gas.js';
import { kindOf } from './kinds.js';
import { NATIVE, NATIVE_DECIMALS } from './native.js';
import { type Node, readCounts, readHeader } from './node.js';
import { blockOf, Quantity } from './schemas.js';
import { holdsTooLittle, readBalance } from './tokens.js';
import { assertNoWorse } from './worsening.js';

export async function readAccount(node: Node, signer: string, value: string): Promise<Reading> {
  const { head, genesis, observedAt } = node;
  const [balance, counts] = await Promise.all([readBalance(node, NATIVE, signer), readCounts(node, signer)]);
  if (balance < BigInt(value)) throw holdsTooLittle(signer, formatAmount(balance, NATIVE_DECIMALS));
  return { block: blockOf(head), observedAt, genesis, counts, balances: { [NATIVE]: balance } };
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
  const call = callWithGas(step, gas, await cancelling);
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
