import fc from 'fast-check';
import { expect } from 'vitest';
import { runScenario } from './run.js';

// Shrinking must end before the test's time does, or the seed would never be printed.
const MOST_SHRINKS = 300;
export const EXPLORING = { timeout: 15 * 60_000 };

/**
 * Runs scenarios from a fixed seed until they have reached all that `mustHappen`, or the promises would hold only because
 * nothing tried them. The soak goes further: SIMULATION_SEED is `seed` to explore from there, or `seed:path` to repeat one failure.
 */
export async function explore(simulatedChain, scenarios, { file, mustHappen, fewestRunsEach, ...fixed }) {
  const { SIMULATION_SEED, SIMULATION_RUNS = fixed.runs } = process.env;
  const [seed = fixed.seed, ...path] = SIMULATION_SEED?.split(':') ?? [];
  const runsWith = new Map();
  const lacking = () => mustHappen.filter((what) => !(runsWith.get(what) >= fewestRunsEach));
  const property = fc.asyncProperty(fc.limitShrink(scenarios, MOST_SHRINKS), async (scenario) => {
    if (SIMULATION_SEED === undefined && lacking().length === 0) return;
    const { seen } = await runScenario(simulatedChain, scenario);
    for (const what of seen) runsWith.set(what, (runsWith.get(what) ?? 0) + 1);
  });
  const runs =
    path.length > 0
      ? { path: path.join(':'), numRuns: 1, endOnFailure: true }
      : { numRuns: +SIMULATION_RUNS };
  const { failed, counterexamplePath, counterexample, errorInstance } = await fc.check(property, {
    seed: Number(seed),
    ...runs,
  });
  if (failed) {
    const command = `SIMULATION_SEED=${seed}:${counterexamplePath} npx vitest run test/property/${file}`;
    const message = `${errorInstance.message}\n\nSet-up: ${JSON.stringify(counterexample[0].setup)}`;
    throw new Error(`${message}\nRepeat it with: ${command}`, { cause: errorInstance.cause });
  }
  if (SIMULATION_SEED === undefined) expect(lacking()).toEqual([]);
}
