import { type CallData, evmCall } from '../../../chains/evm/call.js';
import { later } from '../../../chains/evm/execution.js';
import { quoteFees, readGasPrices } from '../../../chains/evm/fees.js';
import { callWithGas, cancelGasFor, gasLimit } from '../../../chains/evm/gas.js';
import type { Node } from '../../../chains/evm/node.js';
import { readAccount } from '../../../chains/evm/preflight.js';
import { NodeFault } from '../../../chains/rpc/faults.js';
import type { Reading, SimulationOptions, StepOrder, StepPlan } from '../../../core/driver.js';
import { hasCode, invariant, WaybillError } from '../../../core/errors.js';
import { assertFreshBlock } from '../../../core/freshness.js';
import { type Intent, transfersOf } from '../../../core/intent.js';
import { dryRunSwap } from './dry-run.js';
import type { SwapParts } from './simulate.js';
import { type Bounds, routeRequest } from './trade.js';

// An older quote is rebuilt: its minimum still holds, but the router would keep any gain in price since.
const QUOTE_LASTS_MS = 30_000;

const withoutGas = ({ to, value, data }: CallData): CallData => ({ to, value, data });

function boundsOf(intent: Intent): Bounds {
  const [[sold], [bought] = []] = [transfersOf(intent), intent.inflows];
  invariant(sold && bought, 'a swap sells one asset for another');
  return { sold, bought };
}

async function rebuild({ service, network }: SwapParts, intent: Intent): Promise<CallData> {
  const { sold, bought } = boundsOf(intent);
  const [amount, atLeast] = [BigInt(sold.amountBaseUnits), BigInt(bought.amountBaseUnits)];
  const slippageBps = Number(intent.operation.slippageBps);
  const trade = { user: sold.from, src: sold, dest: bought, amount, slippageBps };
  const { call } = await service.route({ ...routeRequest(network.chainId, trade), atLeast });
  return evmCall({ ...call });
}

/** Simulates all the remaining steps, since a step is not worth its fee if a later one would fail. */
async function dryRunRest(
  node: Node,
  intent: Intent,
  calls: CallData[],
  options: SimulationOptions,
): Promise<Reading> {
  const { reading, found } = await dryRunSwap(node, calls, boundsOf(intent), options);
  if (intent.completeness === 'partial' || found.completeness === 'complete') return reading;
  if (!found.gasUsed) throw new NodeFault('it does not run eth_simulateV1, on which the approval rests');
  throw new WaybillError('effects_changed', {
    message: 'The swap no longer does what was approved: it moves something that cannot be listed.',
    hint: 'Simulate the swap again, and read the new preflight.',
  });
}

/** Plans the step with `route` as the swap's own call. */
function planWith(
  { network, codec, use }: SwapParts,
  intent: Intent,
  { index, feeBudget, after }: StepOrder,
  options: SimulationOptions,
  route: CallData,
): Promise<StepPlan> {
  const { signer } = intent.lane;
  const ahead = (intent.steps ?? []).slice(index);
  const rest = ahead.flatMap(({ role, call }) =>
    role === 'cleanup' ? [] : withoutGas(role === 'main' ? route : evmCall(call)),
  );
  const step = rest[0] ?? withoutGas(evmCall(ahead[0]?.call ?? {}));
  return use(options, async (node) => {
    assertFreshBlock(network, node.head, network.clock.now());
    // A lagging node does not yet show the allowance, so the swap would be abandoned for no reason.
    if (after && node.head.number < after.number) throw new NodeFault('it has not reached the step before');
    const gas = later(gasLimit(node, signer, step));
    const [cancelling, prices] = [later(cancelGasFor(node, signer)), later(readGasPrices(node))];
    const reading = await (rest.length > 0
      ? dryRunRest(node, intent, rest, options)
      : readAccount(node, signer, '0'));
    const call = callWithGas(step, await gas, await cancelling);
    const { market, floor } = await quoteFees(node, call, await prices);
    const fees = codec.fit(call, floor, market, feeBudget);
    return { ...reading, call, fees, minimumFee: codec.worstCaseFee(call, floor), warnings: [] };
  });
}

const isBadRoute = (error: unknown) => hasCode(error, 'simulation_failed', 'effects_changed');

/** Tries the approved route and a rebuilt one, the likelier first. Both must give the approved minimum. */
export async function planSwapStep(
  parts: SwapParts,
  intent: Intent,
  order: StepOrder,
  options: SimulationOptions,
): Promise<StepPlan> {
  const plan = (route: CallData) => planWith(parts, intent, order, options, route);
  const [approved, role] = [evmCall(intent.call), intent.steps?.[order.index]?.role];
  if (role === 'cleanup') return plan(approved);
  if (role !== 'main' || parts.network.clock.now() - Date.parse(intent.simulatedAt) <= QUOTE_LASTS_MS) {
    return plan(approved).catch(async (error: unknown) => {
      if (!isBadRoute(error)) throw error;
      return plan(await rebuild(parts, intent));
    });
  }
  const fresh = await rebuild(parts, intent).catch((error: unknown) => {
    if (error instanceof WaybillError) return error;
    throw error;
  });
  if (fresh instanceof WaybillError)
    return plan(approved).catch((error: unknown) => Promise.reject(isBadRoute(error) ? fresh : error));
  return plan(fresh).catch((error: unknown) => (isBadRoute(error) ? plan(approved) : Promise.reject(error)));
}
