import { toWaybillError } from '../core/errors.js';
import type { Leases } from '../core/store.js';
import { rowsLeft } from '../machines/context.js';
import { signsMessage } from '../machines/request.js';
import { expireDue } from './checks/expiry.js';
import type { Engine } from './engine.js';
import { FLOWS, isUnderway } from './flows/index.js';
import { advance, awaitsSigning } from './lanes/advance.js';
import type { LaneMemory } from './lanes/lane-memory.js';
import { awaitsConfirmations } from './lanes/resting.js';
import { type Backoff, Pace } from './pace.js';
import type { Request } from './state/archive.js';
import { type LaneRef, laneKey, laneRefOf, type State } from './state/state.js';

const TICK_MS = 250;

// A person may take hours over a handover, and a caller who waits for it polls the lane anyway.
const HANDOVER_POLL_MS = 5000;
// Long enough for another process, which may have a node that works, to take the lease.
const PAUSE_AFTER_OBSTACLE_MS = 1000;

interface Work {
  ref: LaneRef;
  requests: Request[];
  stamp: string;
}

const stampOf = (requests: Request[]) =>
  `${requests.length} ${requests.reduce((sum, { version }) => sum + version, 0)}`;

const needsLanePass = (request: Request) => request.uses === 'account' && !signsMessage(request);

function lanesWithWork(state: State): Map<string, Work> {
  const lanes = new Map<string, Work>();
  for (const request of state.openRequests()) {
    if (!needsLanePass(request) || !isUnderway(request)) continue;
    const ref = laneRefOf(request.intent);
    const work = lanes.get(laneKey(ref)) ?? { ref, requests: [], stamp: '' };
    work.requests.push(request);
    lanes.set(laneKey(ref), work);
  }
  for (const work of lanes.values())
    work.stamp = `${stampOf(work.requests)} ${state.frozen?.time} ${state.lane(work.ref)?.drift}`;
  return lanes;
}

/** Finality takes minutes and is not urgent, so it is polled slowly. A caller who asks triggers a pass anyway. */
function backoffFor(requests: Request[], pollMs: number, isBlocked: boolean): Backoff {
  const awaitsFinality = (each: Request) => {
    if (each.rowRequests) return rowsLeft(each) === 0;
    return each.signedSteps ? !awaitsSigning(each) : each.inclusion && !awaitsConfirmations(each);
  };
  if (!isBlocked && requests.every(awaitsFinality))
    return { share: 1, leastMs: 4 * pollMs, mostMs: Math.min(200 * pollMs, 180_000) };
  const leastMs = requests.every(({ handover }) => handover) ? HANDOVER_POLL_MS : pollMs;
  return {
    share: 1 / 4,
    leastMs: leastMs + (isBlocked ? PAUSE_AFTER_OBSTACLE_MS : 0),
    mostMs: Math.min(60 * pollMs, 60_000),
  };
}

const isBlocked = ({ lastError, faults }: LaneMemory) => lastError !== undefined || faults.size > 0;

/** Carries open requests to their end while nobody asks about them. */
export class Watcher {
  readonly #stopping = new AbortController();
  readonly #paces = new Map<string, Pace>();
  readonly #flows = Object.entries(FLOWS).map(([name, { watch }]) => ({ name, watch, pace: new Pace() }));
  readonly #loop: Promise<void>;
  #lastFault: string | undefined;

  constructor(
    private readonly engine: Engine,
    private readonly leases: Leases,
  ) {
    this.#loop = this.#run();
  }

  async stop(): Promise<void> {
    this.#stopping.abort();
    await this.#loop;
    await this.#releaseAll();
  }

  async #releaseAll(): Promise<void> {
    await Promise.all([...this.#paces.keys()].map((key) => this.leases.release(key)));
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
          this.engine.parts.report(`The watcher is held up (${code}): ${message}`);
        this.#lastFault = message;
        // The fault may be this process's alone, and last until it is restarted.
        await this.#releaseAll();
      }
      await this.engine.clock.sleep(TICK_MS, { signal, ref: false });
    }
  }

  async #tick(starting: boolean): Promise<void> {
    const engine = this.engine;
    const now = () => engine.clock.elapsed();
    const { lanes, laneless } = await engine.read((state) => ({
      lanes: lanesWithWork(state),
      laneless: state.openRequests().filter((each) => !needsLanePass(each) && isUnderway(each)),
    }));
    for (const [key, { isLooking }] of this.#paces) {
      if (lanes.has(key) || isLooking) continue;
      this.#paces.delete(key);
      await this.leases.release(key);
    }
    for (const [key, { ref, requests, stamp }] of lanes) {
      const [driver, memory] = [engine.drivers.get(ref.chain), engine.memory(ref)];
      const pace = this.#paces.get(key) ?? new Pace();
      this.#paces.set(key, pace);
      if (!driver) continue;
      const backoff = backoffFor(requests, driver.info.pollMs, isBlocked(memory));
      if (!pace.isDue(stamp, backoff, now(), memory.lookedAt)) continue;
      if (!starting && !(await this.leases.acquire(key))) continue;
      // Not awaited, so that one slow chain does not hold up the others.
      void pace.look(() => this.#watch(key, ref), now);
    }
    for (const { name, watch, pace } of this.#flows) {
      const requests = laneless.filter(({ flow }) => flow === name);
      // A journal error is ignored here, since the tick gets it too and reports it.
      if (watch && requests.length > 0 && pace.isDue(stampOf(requests), watch.backoff, now()))
        pace.look(() => watch.run(engine, requests), now).catch(() => undefined);
    }
    await expireDue(engine);
  }

  async #watch(key: string, ref: LaneRef): Promise<void> {
    await advance(this.engine, ref);
    if (isBlocked(this.engine.memory(ref))) await this.leases.release(key);
  }
}
