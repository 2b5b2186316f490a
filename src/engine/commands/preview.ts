import { cautionsOn } from '../checks/cautions.js';
import { priceOf } from '../checks/fee-ceiling.js';
import { normalised } from '../checks/operation.js';
import { judge } from '../checks/policy.js';
import type { Engine } from '../engine.js';
import { shortfall } from '../state/commitments.js';
import { accountOf, addressOn } from '../state/lookup.js';
import { assertMayAsk } from '../state/owners.js';
import type { SimulateInput } from './simulate.js';

/** A simulation that opens no request. The verdict is the one that policy would give now. */
export async function preview(engine: Engine, input: SimulateInput, owner?: string) {
  const { chain, route, attachment } = input;
  const driver = engine.driver(chain);
  const operation = await normalised(engine, driver, input.operation);
  const [account, policyFee] = await engine.read((state) => {
    assertMayAsk(state, owner, input, engine.clock.now());
    return [accountOf(state, input.accountId), state.policy.chains[chain]?.maxFee] as const;
  });
  const signer = addressOn(account, driver.info);
  const budget = policyFee === undefined ? undefined : BigInt(policyFee);
  const publicKey = account.binding?.publicKey;
  const laneOptions = { history: { route }, attachment, publicKey };
  const simulation = await driver.simulate(signer, operation, laneOptions, budget);
  const { accountId } = account;
  const { fee } = priceOf(driver, signer, { accountId, chain, operation }, simulation, budget);
  const effects = {
    accountId,
    chain,
    owner,
    lane: { signer, epoch: 0 },
    operation,
    outflows: [...simulation.transfers, fee],
    inflows: simulation.inflows,
    completeness: simulation.completeness,
  };
  const judged = await engine.read((state) => {
    const unusedLane = { signer, signed: new Map(), abandoned: new Set<string>(), recent: [] };
    const unfunded = shortfall(state, state.lane({ chain, signer }) ?? unusedLane, effects, simulation);
    if (unfunded) throw unfunded;
    const now = engine.clock.now();
    return {
      verdict: judge({ state, now }, effects, simulation.block),
      cautions: cautionsOn(state, effects, owner, now),
    };
  });
  return { simulation, ...judged, fee: driver.codec.worstCaseFee(simulation.call, simulation.fees) };
}
