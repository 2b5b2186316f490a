import type { Clock } from '../../core/clock.js';
import type { JournalStore } from '../../core/store.js';
import { coalesce } from '../../util/coalesce.js';
import { atMost } from '../../util/timers.js';
import type { State } from '../state/state.js';
import type { Ledger } from './ledger.js';

// However many lines come and however many callers wait, they cost one read in this time.
const LOOK_MS = 100;

interface Subscriber {
  isReady(state: State): boolean;
  wake(): void;
}

/** Wakes callers when another process writes what they wait for. It only saves time: each still polls. */
export class JournalSubscription {
  readonly #subscribers = new Set<Subscriber>();
  readonly #look = coalesce(() => this.#wakeSome());
  #isUnread = false;

  constructor(
    private readonly store: JournalStore,
    private readonly ledger: Ledger,
    private readonly clock: Clock,
  ) {}

  /** Sleeps for `ms`, or until `isReady`. True if it has. */
  async sleep(ms: number, isReady: (state: State) => boolean, signal?: AbortSignal): Promise<boolean> {
    if (!this.store.listen || ms <= LOOK_MS) return this.clock.sleep(ms, { signal }).then(() => false);
    const subscriber: Subscriber = { isReady, wake() {} };
    const woken = new Promise<void>((resolve) => {
      subscriber.wake = resolve;
    });
    this.#subscribers.add(subscriber);
    this.store.listen(this.#onAppend);
    if (this.#isUnread) void this.#look();
    await atMost(this.clock, ms, woken, signal);
    return !this.#subscribers.delete(subscriber);
  }

  readonly #onAppend = (): void => {
    this.#isUnread = true;
    void this.#look();
  };

  async #wakeSome(): Promise<void> {
    if (!this.#isUnread || this.#subscribers.size === 0) return;
    this.#isUnread = false;
    // A journal error is ignored here, since each caller gets it at its own next poll.
    const due = await this.ledger
      .read((state) => [...this.#subscribers].filter(({ isReady }) => isReady(state)))
      .catch(() => []);
    for (const subscriber of due) if (this.#subscribers.delete(subscriber)) subscriber.wake();
    await this.clock.sleep(LOOK_MS, { ref: false });
  }
}
