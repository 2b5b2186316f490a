import { formatAmount } from '../../core/amounts.js';
import type { Codec } from '../../core/codec.js';
import type { Reading, Revalidation, Simulation, SimulationOptions, ToSimulate } from '../../core/driver.js';
import { WaybillError } from '../../core/errors.js';
import { assertFreshBlock } from '../../core/freshness.js';
import { feeOf, type Intent, type Outflow } from '../../core/intent.js';
import { evmCall } from './call.js';
import { later } from './execution.js';
import { quoteOf, readGasPrices, SURCHARGE_WARNING } from './fees.js';
import { callWithGas, cancelGasFor, gasLimit, raisedGas } from './gas.js';
import type { CallKind } from './kinds.js';
import { NATIVE, NATIVE_DECIMALS } from './native.js';
import { type Node, readCounts, readHeader } from './node.js';
import { blockOf } from './schemas.js';
import { readSurcharge } from './surcharge.js';
import { holdsTooLittle, isPlaceholder, readBalance } from './tokens.js';
import { withTolerance } from './tolerance.js';
import { assertNoWorse } from './worsening.js';

export async function readAccount(node: Node, signer: string, value: string): Promise<Reading> {
  const { head, genesis, observedAt } = node;
  const [balance, counts] = await Promise.all([readBalance(node, NATIVE, signer), readCounts(node, signer)]);
  if (value !== '0' && (await isPlaceholder(node.endpoint, balance))) {
    throw new WaybillError('unsupported_asset', {
      message: `${node.network.id} has no native coin.`,
      hint: "Give a token's name or address.",
    });
  }
  if (balance < BigInt(value)) throw holdsTooLittle(signer, formatAmount(balance, NATIVE_DECIMALS));
  return { block: blockOf(head), observedAt, genesis, counts, balances: { [NATIVE]: balance } };
}

export async function simulate(
  node: Node,
  codec: Codec,
  kind: CallKind,
  { signer, operation, options, feeBudget }: ToSimulate,
): Promise<Simulation> {
  const { network, head } = node;
  assertFreshBlock(network, head, network.clock.now());

  const { call: step, description, fixedFees } = await kind.draft(node, signer, operation);
  const running = later(kind.dryRun(node, signer, step, options));
  const gas = later(gasLimit(node, signer, step));
  const cancelling = step.data === '0x' ? undefined : later(cancelGasFor(node, signer));
  const quoting = later(Promise.all([readGasPrices(node), readSurcharge(node, step)]));
  const reading = await readAccount(node, signer, step.value);
  const found = await running;
  const { completeness, balances, warnings, concerns, consequences } = found;
  const call = callWithGas(step, await gas, await cancelling);
  const { market, floor, hasSurcharge } = quoteOf(call, ...(await quoting));
  if (hasSurcharge) warnings.push(SURCHARGE_WARNING);
  if (network.rules.latestStateOnly) {
    const after = (await readHeader(node.endpoint, 'latest')) ?? head;
    warnings.push(
      `This chain serves only its latest state, which was read between blocks ${head.number} and ${after.number}.`,
    );
  }
  const fees = fixedFees ?? (feeBudget === undefined ? market : codec.fit(call, floor, market, feeBudget));
  // Only a second run has the gas that will be signed, and unknown code can act on how much it has.
  const isKnown = ({ asset, assetName }: Outflow) => asset === NATIVE || assetName !== undefined;
  return {
    ...reading,
    balances: { ...balances, ...reading.balances },
    call,
    fees,
    fixedFee: fixedFees !== undefined,
    isSignable: !found.runsCode && found.outflows.every(isKnown),
    ...withTolerance(found, operation, step),
    concerns,
    description: consequences ? `${description} ${consequences}` : description,
    completeness,
    warnings,
  };
}

export async function revalidate(
  node: Node,
  codec: Codec,
  kind: CallKind,
  intent: Intent,
  options: SimulationOptions,
): Promise<Revalidation> {
  assertFreshBlock(node.network, node.head, node.network.clock.now());
  const { signer } = intent.lane;
  const call = evmCall(intent.call);
  const dryRun = (gas: bigint | string) =>
    later(kind.dryRun(node, signer, { ...call, gas: `${gas}` }, options));
  const lowestPrices = { legacy: 'gasPrice' in intent.fees, base: node.head.baseFeePerGas ?? 0n, tip: 0n };

  const [running, surcharge, raising] = [
    dryRun(call.gas),
    later(readSurcharge(node, call)),
    later(raisedGas(node, signer, call)),
  ];
  // Last in the batch, so that the nonces are read after the call has been run again.
  const reading = await readAccount(node, signer, call.value);
  const gas = await raising;
  // A contract can act on how much gas it has, so it is run with what will be signed.
  const found = await (gas ? dryRun(gas) : running);
  const { floor } = quoteOf(call, lowestPrices, await surcharge, gas);
  assertNoWorse(intent, found);
  const ceiling = BigInt(feeOf(intent).amountBaseUnits);
  return {
    ...reading,
    balances: { ...found.balances, ...reading.balances },
    minimumFee: codec.worstCaseFee(call, floor),
    raisedFees: gas ? codec.fit(call, floor, intent.fees, ceiling) : undefined,
    runsCode: found.runsCode,
  };
}
