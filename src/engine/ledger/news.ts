import { atMost, type Clock } from '../../core/clock.js';
import { coalesce } from '../../core/coalesce.js';
import type { JournalStore } from '../../core/store.js';
import type { State } from '../replay/state.js';
import type { Ledger } from './ledger.js';

// However many lines come and however many callers wait, they cost one read in this time.
const LOOK_MS = 100;

interface Sleeper {
  hasCome(state: State): boolean;
  wake(): void;
}

/** Wakes callers when another process writes what they wait for. It only saves time: each still polls. */
export class News {
  readonly #sleepers = new Set<Sleeper>();
  readonly #look = coalesce(() => this.#wakeSome());
  #isUnread = false;

  constructor(
    private readonly store: JournalStore,
    private readonly ledger: Ledger,
    private readonly clock: Clock,
  ) {}

  /** Sleeps for `ms`, or until `hasCome`. True if it has. */
  async sleep(ms: number, hasCome: (state: State) => boolean, signal?: AbortSignal): Promise<boolean> {
    if (!this.store.listen || ms <= LOOK_MS) return this.clock.sleep(ms, { signal }).then(() => false);
    const sleeper: Sleeper = { hasCome, wake() {} };
    const woken = new Promise<void>((resolve) => {
      sleeper.wake = resolve;
    });
    this.#sleepers.add(sleeper);
    this.store.listen(this.#heard);
    if (this.#isUnread) void this.#look();
    await atMost(this.clock, ms, woken, signal);
    return !this.#sleepers.delete(sleeper);
  }

  readonly #heard = (): void => {
    this.#isUnread = true;
    void this.#look();
  };

  async #wakeSome(): Promise<void> {
    if (!this.#isUnread || this.#sleepers.size === 0) return;
    this.#isUnread = false;
    // Each caller meets a fault of the journal's at its own next poll.
    const due = await this.ledger
      .read((state) => [...this.#sleepers].filter(({ hasCome }) => hasCome(state)))
      .catch(() => []);
    for (const sleeper of due) if (this.#sleepers.delete(sleeper)) sleeper.wake();
    await this.clock.sleep(LOOK_MS, { ref: false });
  }
}
