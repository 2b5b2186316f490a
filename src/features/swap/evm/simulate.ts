import { type CallData, type EvmCall, evmCall } from '../../../chains/evm/call.js';
import { erc20 } from '../../../chains/evm/erc20.js';
import { later } from '../../../chains/evm/execution.js';
import { quoteFees, readGasPrices, SURCHARGE_WARNING } from '../../../chains/evm/fees.js';
import { gasCap } from '../../../chains/evm/gas.js';
import type { DriverParts } from '../../../chains/evm/kinds.js';
import { NATIVE } from '../../../chains/evm/native.js';
import type { Network, Node } from '../../../chains/evm/node.js';
import { asAddress, formatFlow, parseAsset, readAllowance, readAsset } from '../../../chains/evm/tokens.js';
import { formatAmount, min, normaliseAmount, parsePositiveAmount, sum } from '../../../core/amounts.js';
import type { Simulation, SimulationOptions } from '../../../core/driver.js';
import { invalidArgument } from '../../../core/errors.js';
import { assertFreshBlock } from '../../../core/freshness.js';
import type { Operation } from '../../../core/intent.js';
import { DEFAULT_SLIPPAGE_BPS, type SwapService } from '../terms.js';
import { dryRunSwap } from './dry-run.js';
import { type Bounds, boundsFor, routeRequest } from './trade.js';

// Gas limits for a node that cannot simulate calls in sequence. They only bound the fee.
const FALLBACK_GAS = { allowance: 100_000n, swap: 800_000n };

export interface SwapParts extends DriverParts {
  service: SwapService;
}

export function normaliseSwap(operation: Operation, network: Network): Operation {
  const { amount = '', slippageBps = `${DEFAULT_SLIPPAGE_BPS}` } = operation;
  const asset = parseAsset(network, operation.asset);
  const forAsset = parseAsset(network, operation.forAsset, 'forAsset');
  if (asset === forAsset)
    throw invalidArgument('asset and forAsset are the same.', 'Name the asset to sell and another to buy.');
  return { type: 'swap', asset, amount: normaliseAmount(amount, parsePositiveAmount), forAsset, slippageBps };
}

type StepDraft = Omit<NonNullable<Simulation['steps']>[number], 'call' | 'fees'> & { call: CallData };

function allowanceStep({ sold }: Bounds, action: 'reset' | 'approve' | 'revoke'): StepDraft {
  const { asset, to: spender, decimals } = sold;
  const amount = action === 'approve' ? BigInt(sold.amountBaseUnits) : 0n;
  const summaries = {
    reset: `Set the allowance of ${spender} to zero, as some tokens demand before a new one.`,
    approve: `Let ${spender} take exactly ${formatFlow(sold)}.`,
    revoke: `If the swap is not made, set the allowance of ${spender} to zero again.`,
  };
  return {
    role: action === 'revoke' ? 'cleanup' : 'prepare',
    operation: { type: 'swap_step', action, asset, spender, amount: formatAmount(amount, decimals) },
    call: { to: asAddress(asset), value: '0', data: erc20.approve(spender, amount) },
    summary: summaries[action],
  };
}

/** An existing allowance that is large enough is used and not revoked, unless another open swap granted it. */
function draftSteps(
  bounds: Bounds,
  main: StepDraft,
  allowance: bigint | undefined,
  { preparedAssets }: SimulationOptions,
): StepDraft[] {
  const { asset, amountBaseUnits } = bounds.sold;
  if (allowance === undefined || (allowance >= BigInt(amountBaseUnits) && !preparedAssets?.includes(asset)))
    return [main];
  const reset = allowance > 0n ? [allowanceStep(bounds, 'reset')] : [];
  return [...reset, allowanceStep(bounds, 'approve'), main, allowanceStep(bounds, 'revoke')];
}

/**
 * Adds 60%, since simulated gas is after refunds and a rebuilt route may be longer.
 * A revoke is not simulated, and gets the gas of its approve, which costs more.
 */
function withGas(drafts: StepDraft[], gasUsed: bigint[] | undefined, node: Node) {
  return drafts.map((draft, index) => {
    const used = gasUsed?.[draft.role === 'cleanup' ? index - 2 : index];
    const gas =
      used === undefined ? FALLBACK_GAS[draft.role === 'main' ? 'swap' : 'allowance'] : (used * 8n) / 5n;
    const call: EvmCall = { ...draft.call, gas: `${min(gas, gasCap(node, used ?? gas))}` };
    return { ...draft, call };
  });
}

export async function simulateSwap(
  { network, codec, service, use }: SwapParts,
  signer: string,
  operation: Operation,
  options: SimulationOptions,
  feeBudget: bigint | undefined,
): Promise<Simulation> {
  const { asset = '', forAsset = '', slippageBps } = operation;
  const [src, dest] = await use(options, (node) =>
    Promise.all([readAsset(node, asset), readAsset(node, forAsset)]),
  );
  const amount = parsePositiveAmount(operation.amount ?? '', src.decimals);
  const trade = { user: signer, src, dest, amount, slippageBps: Number(slippageBps) };
  // Quoted between two uses of a node, so that a slow quote does not make a reading stale.
  const route = await service.route(routeRequest(network.chainId, trade));
  const { router } = route;
  const bounds = boundsFor(trade, router, route.minimum);
  const { sold, bought } = bounds;
  const main: StepDraft = {
    role: 'main',
    operation: { ...operation, type: 'swap_step', action: 'swap' },
    call: evmCall({ ...route.call }),
    summary: `Swap ${formatFlow(sold)} for at least ${formatFlow(bought)}.`,
  };

  return use(options, async (node) => {
    assertFreshBlock(network, node.head, network.clock.now());
    const prices = later(readGasPrices(node));
    const allowance = asset === NATIVE ? undefined : await readAllowance(node, asset, signer, router);
    const drafts = draftSteps(bounds, main, allowance, options);
    const calls = drafts.flatMap(({ role, call }) => (role === 'cleanup' ? [] : call));
    const { reading, found } = await dryRunSwap(node, calls, bounds, options);
    const gassed = withGas(drafts, found.gasUsed, node);
    const quoted = await Promise.all(
      gassed.map(async (step) => ({ step, ...(await quoteFees(node, step.call, await prices)) })),
    );
    const atMarket = sum(quoted.map(({ step, market }) => codec.worstCaseFee(step.call, market)));
    const steps = quoted.map(({ step, market, floor }) => {
      if (feeBudget === undefined || feeBudget >= atMarket) return { ...step, fees: market };
      const share = (feeBudget * codec.worstCaseFee(step.call, market)) / atMarket;
      return { ...step, fees: codec.fit(step.call, floor, market, share) };
    });
    const { call = {}, fees = {} } = steps.find(({ role }) => role === 'main') ?? {};
    const warnings = [...found.warnings];
    if (allowance !== undefined && steps.length === 1)
      warnings.push('It uses an allowance that is already in place. What is left of that is not revoked.');
    if (quoted.some(({ hasSurcharge }) => hasSurcharge)) warnings.push(SURCHARGE_WARNING);
    return {
      ...reading,
      call,
      fees,
      steps,
      transfers: [sold],
      inflows: [bought],
      completeness: found.completeness,
      description: `Swap ${formatFlow(sold)} from ${signer} for at least ${formatFlow(bought)} on ${network.id}. At the quoted price, ${formatAmount(route.estimate, dest.decimals)} would arrive.`,
      warnings,
    };
  });
}
