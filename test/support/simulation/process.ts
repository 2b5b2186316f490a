/** Where a process can be crashed or paused. */
export const POINTS = ['locked', 'writing', 'written', 'synced', 'sending', 'sent', 'answered'];

/** One life of an OS process. It stops where it next touches the outside world, so nothing it does is seen. */
export class Process {
  dead = false;
  /** `{ point, spring }`: what happens when it next gets there. */
  trap;
  /** Set once it has started. */
  context;
  #time;
  #pausedUntil = 0;
  #die;
  death = new Promise((resolve) => {
    this.#die = resolve;
  });

  constructor(time) {
    this.#time = time;
  }

  get paused() {
    return this.#time.elapsed < this.#pausedUntil;
  }

  kill() {
    this.dead = true;
    this.#die();
  }

  pause(ms) {
    this.#pausedUntil = Math.max(this.#pausedUntil, this.#time.elapsed + ms);
  }

  /** Resolves when the process may go on, which for a dead one is never. */
  async reach(point) {
    const { trap } = this;
    if (trap && trap.point === point && !this.dead) {
      this.trap = undefined;
      trap.spring();
    }
    while (this.paused) await this.#time.sleep(this.#pausedUntil - this.#time.elapsed);
    if (this.dead) await new Promise(() => {});
  }

  clock = {
    now: () => this.#time.trueNow + (this.#time.skew.value ?? 0),
    elapsed: () => this.#time.elapsed,
    sleep: async (ms, { signal } = {}) => {
      await this.#time.sleep(ms, signal);
      await this.reach();
    },
  };
}
