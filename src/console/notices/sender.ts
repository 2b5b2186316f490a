import type { Home } from '../../config/home.js';
import { toWaybillError } from '../../core/errors.js';
import { type Engine, type JournalEntry, type Line, linesAfter } from '../../engine/index.js';
import type { ScanStore } from '../../queries/books/scan-store.js';
import { type Notice, requestPage, stuckNotice, withNotices } from '../../queries/notices.js';
import { stuckRequests } from '../../queries/stuck.js';
import { isPast, SharedCursor } from './cursor.js';
import { incomingNotices, watchedPlaces } from './incoming.js';
import { attempt, GONE, type Receiver } from './receiver.js';

const FIRST_RETRY_MS = 500;
const LONGEST_RETRY_MS = 60_000;
const FOLLOW_MS = 250;
const POLL_MS = 1000;
const POLLS_BETWEEN_SCANS = 10;
const HELD_UP = { webhook: 'The webhook is', ntfy: 'Notices to ntfy are', slack: 'Notices to Slack are' };

/** Delivers the journal's notices to one receiver, in order. The cursor moves only after a 2xx. */
export class Sender {
  readonly #stopping = new AbortController();
  readonly #faults = new Map<string, string>();
  #loops: Promise<unknown> | undefined;
  #consoleUrl = '';
  #deliveredAt: string | undefined;
  #isGone = false;
  readonly #openedAt: string;
  /** When each chain is next scanned, on the `elapsed` clock. */
  readonly #scanAt = new Map<string, number>();

  private constructor(
    private readonly home: Home,
    private readonly engine: Engine,
    private readonly receiver: Receiver,
    private readonly cursor: SharedCursor,
    private readonly scans: ScanStore,
  ) {
    this.#openedAt = new Date(engine.clock.now()).toISOString();
  }

  /** A new receiver begins at the journal's end, which is on disk before the server takes a request. */
  static async open(home: Home, engine: Engine, receiver: Receiver, scans: ScanStore): Promise<Sender> {
    const storage = await home.storage();
    const end = () =>
      engine.read(({ head, time }) => ({ seq: head.seq, time: new Date(time).toISOString(), stuck: [] }));
    const cursor = await SharedCursor.open(storage, receiver.name, end).catch(async (error: unknown) => {
      await storage.close();
      throw error;
    });
    return new Sender(home, engine, receiver, cursor, scans);
  }

  start(consoleUrl: string): void {
    this.#consoleUrl = consoleUrl;
    this.#loops = Promise.all([
      this.#repeat('journal', () => this.#followJournal()),
      this.#repeat('stuck', () => this.#reportStuck()),
      this.receiver.incoming && this.#repeat('incoming', () => this.#reportIncoming()),
    ]);
  }

  async stop(): Promise<void> {
    this.#stopping.abort();
    await this.#loops;
    await this.cursor.close();
  }

  status(): { name: Receiver['name']; deliveredAt?: string; fault?: string } {
    return { name: this.receiver.name, deliveredAt: this.#deliveredAt, fault: [...this.#faults.values()][0] };
  }

  async #repeat(name: string, work: () => Promise<void>): Promise<void> {
    const { signal } = this.#stopping;
    for (; !signal.aborted; await this.engine.clock.sleep(POLL_MS, { signal })) {
      await work().then(
        () => this.#faults.delete(name),
        (error: unknown) => {
          this.#reportFault(name, toWaybillError(error).message);
          // The fault may be this server's alone, so it gives up the lease and lets another deliver.
          return signal.aborted ? undefined : this.cursor.stepDown();
        },
      );
    }
  }

  #reportFault(name: string, fault: string): void {
    if (this.#stopping.signal.aborted) return;
    if (this.#faults.get(name) !== fault)
      this.home.report(`${HELD_UP[this.receiver.name]} held up: ${fault}`);
    this.#faults.set(name, fault);
  }

  async #followJournal(): Promise<void> {
    const { engine } = this;
    const { signal } = this.#stopping;
    const cursor = this.cursor.value;
    const length = () => engine.read(({ head }) => head.seq);
    const known = await length();
    // A restore or repair can put new lines before the cursor, so the first pass goes by time too.
    const first = linesAfter(engine, cursor.seq, Date.parse(cursor.time));
    let seq = Math.max(known, await this.#deliverLines(first, 0));
    this.#faults.delete('journal');
    for (; !signal.aborted; await engine.clock.sleep(FOLLOW_MS, { signal }))
      if ((await length()) > seq) seq = await this.#deliverLines(linesAfter(engine, seq), seq);
  }

  /** Delivers the notices of the lines after `seq`, and returns the number of the last line read. */
  async #deliverLines(batches: AsyncIterable<Line[]>, seq: number): Promise<number> {
    let last = seq;
    for await (const lines of batches) {
      this.#stopping.signal.throwIfAborted();
      const due = lines.filter(({ entry }) => entry.seq > seq && isPast(this.cursor.value, entry));
      for await (const [entry, notices] of withNotices(this.engine, due))
        await this.#deliverLine(entry, notices);
      last = lines.at(-1)?.entry.seq ?? last;
    }
    return last;
  }

  async #deliverLine(entry: JournalEntry, notices: Notice[]): Promise<void> {
    const { signal } = this.#stopping;
    const isDue = () => isPast(this.cursor.value, entry);
    if (notices.length === 0 || !isDue()) return;
    // A server without the lease waits here, and on taking over skips what was delivered meanwhile.
    for (; !(await this.cursor.lead()); signal.throwIfAborted())
      await this.engine.clock.sleep(POLL_MS, { signal });
    if (!isDue()) return;
    for (const notice of notices) await this.#deliver(notice);
    await this.cursor.advance({ seq: entry.seq, time: entry.time });
  }

  async #reportStuck(): Promise<void> {
    if (!(await this.cursor.lead())) return;
    const { engine } = this;
    const [stuck, reported] = await engine.read(
      (state) =>
        [stuckRequests(engine, state), this.cursor.value.stuck.filter((id) => state.open.has(id))] as const,
    );
    for (const { request, wait } of stuck.filter(({ request }) => !reported.includes(request.id))) {
      await this.#deliver(stuckNotice(request, wait, engine.clock.now()));
      reported.push(request.id);
      await this.cursor.advance({ stuck: [...reported] });
    }
  }

  async #reportIncoming(): Promise<void> {
    const { engine, cursor } = this;
    if (!(await cursor.lead())) return;
    const incoming = () => cursor.value.incoming ?? { since: this.#openedAt, accounts: {} };
    if (!cursor.value.incoming) await cursor.advance({ incoming: incoming() });
    const places = (await watchedPlaces(engine)).filter(
      ({ chain }) => engine.clock.elapsed() >= (this.#scanAt.get(chain) ?? 0),
    );
    for (const place of places) {
      const { chain } = place;
      // A chain whose node is down holds up no other.
      const due = await incomingNotices(engine, this.scans, place, incoming(), this.#stopping.signal).then(
        (found) => {
          this.#faults.delete(chain);
          return found;
        },
        (error: unknown) => this.#reportFault(chain, toWaybillError(error).message),
      );
      this.#scanAt.set(
        chain,
        engine.clock.elapsed() + POLLS_BETWEEN_SCANS * engine.driver(chain).info.pollMs,
      );
      if (!due) continue;
      for (const notice of due.notices) await this.#deliver(notice);
      await cursor.advance({
        incoming: { ...incoming(), accounts: { ...incoming().accounts, [due.key]: due.told } },
      });
    }
  }

  /** Returns only once the notice is acknowledged. */
  async #deliver(notice: Notice): Promise<void> {
    const { clock } = this.engine;
    const { signal } = this.#stopping;
    const { requestId } = notice.data;
    const page = requestId ? requestPage(this.#consoleUrl, requestId) : `${this.#consoleUrl}#/accounts`;
    for (let pauseMs = FIRST_RETRY_MS; ; pauseMs = Math.min(pauseMs * 2, LONGEST_RETRY_MS)) {
      signal.throwIfAborted();
      const post = await this.receiver.postFor(notice, page, clock.now());
      if (!post) break;
      const failure = this.#isGone ? GONE : await attempt(post, clock.now(), signal);
      if (!failure) {
        this.receiver.delivered?.(post);
        this.#deliveredAt = new Date(clock.now()).toISOString();
        break;
      }
      this.#isGone = failure === GONE;
      this.#reportFault(notice.id, failure.fault);
      // Senders that failed together should not all come back together.
      await clock.sleep(Math.max(pauseMs * (1 - Math.random() / 4), failure.retryAfterMs), { signal });
    }
    this.#faults.delete(notice.id);
  }
}
