import { toWaybillError } from '../core/errors.js';
import { isPlan } from '../core/plan.js';
import type { Leases } from '../core/store.js';
import { isCommitted } from '../machines/context.js';
import type { Engine } from './engine.js';
import { actionsUnderway, carryOut } from './errands/carry-out.js';
import { advancePlans } from './errands/track-plan.js';
import { advance, awaitsSigning } from './lanes/advance.js';
import { type LaneRef, laneKey, laneRefOf, type State } from './replay/state.js';
import { sweep } from './requests/expiry.js';

const TICK_MS = 250;

// A person may take hours over an errand, and whoever is waiting for it asks for themselves.
const ERRAND_POLL_MS = 5000;
const PLAN_POLL_MS = 15_000;
const ACTION_POLL_MS = 1000;

// Long enough for another process, which may have a node that works, to take the lease.
const PAUSE_AFTER_OBSTACLE_MS = 1000;

function lanesWithWork(state: State): Map<string, LaneRef> {
  const working = state
    .openRequests()
    .filter((request) => !isPlan(request.intent) && (isCommitted(request) || awaitsSigning(request)));
  return new Map(working.map(({ intent }) => [laneKey(laneRefOf(intent)), laneRefOf(intent)]));
}

/** Carries open requests to their end while nobody asks about them. */
export class Watcher {
  readonly #engine: Engine;
  readonly #leases: Leases;
  readonly #stopping = new AbortController();
  /** For each lane in view, when its next pass is due. Infinity while one runs. */
  readonly #due = new Map<string, number>();
  readonly #loop: Promise<void>;
  #lastFault: string | undefined;
  #plansDue = 0;
  #actionsDue = 0;

  constructor(engine: Engine, leases: Leases) {
    this.#engine = engine;
    this.#leases = leases;
    this.#loop = this.#run();
  }

  async stop(): Promise<void> {
    this.#stopping.abort();
    await this.#loop;
    await this.#releaseAll();
  }

  async #releaseAll(): Promise<void> {
    await Promise.all([...this.#due.keys()].map((key) => this.#leases.release(key)));
  }

  async #run(): Promise<void> {
    const { signal } = this.#stopping;
    // The first pass ignores leases: their holder may be the process whose death brought this one up.
    for (let starting = true; !signal.aborted; starting = false) {
      try {
        await this.#tick(starting);
        this.#lastFault = undefined;
      } catch (error) {
        const { code, message } = toWaybillError(error);
        if (message !== this.#lastFault && !signal.aborted)
          this.#engine.parts.report(`The watcher is held up (${code}): ${message}`);
        this.#lastFault = message;
        // The fault may be this process's alone, and last until it is restarted.
        await this.#releaseAll();
      }
      await this.#engine.clock.sleep(TICK_MS, { signal, ref: false });
    }
  }

  async #tick(starting: boolean): Promise<void> {
    const engine = this.#engine;
    const lanes = await engine.ledger.read(lanesWithWork);
    for (const [key, due] of this.#due) {
      if (lanes.has(key) || due === Infinity) continue;
      this.#due.delete(key);
      await this.#leases.release(key);
    }
    for (const [key, ref] of lanes) {
      if (!engine.drivers.has(ref.chain) || engine.clock.elapsed() < (this.#due.get(key) ?? 0)) continue;
      if (!starting && !(await this.#leases.acquire(key))) continue;
      this.#due.set(key, Infinity);
      // Not awaited, so that one slow chain does not hold up the others.
      void this.#watch(key, ref);
    }
    if (engine.clock.elapsed() >= this.#plansDue) void this.#watchPlans();
    if (engine.clock.elapsed() >= this.#actionsDue) await this.#watchActions();
    await sweep(engine);
  }

  async #watchActions(): Promise<void> {
    const engine = this.#engine;
    this.#actionsDue = engine.clock.elapsed() + ACTION_POLL_MS;
    for (const { id } of await engine.ledger.read(actionsUnderway))
      carryOut(engine, id).catch(() => undefined);
  }

  async #watchPlans(): Promise<void> {
    this.#plansDue = Infinity;
    // A fault of the journal's is reported by the tick, which meets it too.
    await advancePlans(this.#engine).catch(() => undefined);
    this.#plansDue = this.#engine.clock.elapsed() + PLAN_POLL_MS;
  }

  async #watch(key: string, ref: LaneRef): Promise<void> {
    const engine = this.#engine;
    await advance(engine, ref);
    const signed = await engine.ledger.read((state) => state.lane(ref)?.signed.size).catch(() => 0);
    const errandsOnly = !signed && engine.memory(ref).hasErrands;
    const { obstacle, faults } = engine.memory(ref);
    const blocked = obstacle !== undefined || faults.size > 0;
    if (blocked) await this.#leases.release(key);
    this.#due.set(
      key,
      engine.clock.elapsed() +
        (errandsOnly ? ERRAND_POLL_MS : engine.driver(ref.chain).info.pollMs) +
        (blocked ? PAUSE_AFTER_OBSTACLE_MS : 0),
    );
  }
}
