import * as z from 'zod';
import { WaybillError } from '../../core/errors.js';
import { assertNotNewer } from '../../core/format.js';
import { Count, Time } from '../../core/intent.js';
import { isRecord, parseJson } from '../../core/json.js';
import type { ReceiverName, Storage } from '../../core/store.js';
import { inTurn } from '../../util/in-turn.js';

const VERSION = 2;

/** What has been told of one account on one chain. */
const Told = z.strictObject({
  /** The block of the last payment that can no longer change, and its time. All up to there were told. */
  height: z.int(),
  since: Time,
  /** The payments after it that were told. */
  open: z.record(
    z.string(),
    z.looseObject({ blockReference: z.string(), blockHash: z.string(), finality: z.string() }),
  ),
  /** So that a block which leaves the chain and comes back gives new notices. */
  reorgs: Count,
});
export type Told = z.infer<typeof Told>;

const Stored = z.strictObject({
  version: z.literal([1, VERSION]),
  seq: Count,
  time: Time,
  stuck: z.array(z.string()),
  /** Present while incoming payments are told, from `since` on. */
  incoming: z.strictObject({ since: Time, accounts: z.record(z.string(), Told) }).optional(),
});

/** The last line whose notices were delivered, and the open requests that were reported as stuck. */
export type Cursor = Omit<z.infer<typeof Stored>, 'version'>;

function parseCursor(text: string | undefined, path: string): Cursor | undefined {
  if (text === undefined) return undefined;
  const json = parseJson(text);
  if (isRecord(json)) assertNotNewer(path, json.version, VERSION);
  const stored = Stored.safeParse(json);
  if (stored.success) return stored.data;
  throw new WaybillError('io_error', {
    message: `${path} does not say how far the notices had got.`,
    hint: 'Delete it to go on from now. Notices that were still due are then not sent.',
  });
}

/** Where the notices to one receiver have got to. The servers of a journal share it, and the one with the lease moves it. */
export class SharedCursor {
  readonly #inOrder = inTurn();

  private constructor(
    private readonly storage: Storage,
    private readonly receiver: ReceiverName,
    private known: Cursor,
  ) {}

  /** `first` is where a new receiver begins. */
  static async open(
    storage: Storage,
    receiver: ReceiverName,
    first: () => Promise<Cursor>,
  ): Promise<SharedCursor> {
    const file = storage.cursorOf(receiver);
    const stored = parseCursor(await file.load(), file.name);
    const cursor = new SharedCursor(storage, receiver, stored ?? (await first()));
    if (!stored) await cursor.advance({});
    return cursor;
  }

  /** Another server may have moved it further. */
  get value(): Cursor {
    return this.known;
  }

  /** Whether this server is the one that delivers. If so, `value` is now as the last one left it. */
  lead(): Promise<boolean> {
    const file = this.storage.cursorOf(this.receiver);
    return this.#inOrder(async () => {
      if (!(await this.storage.leases.acquire(this.receiver))) return false;
      this.known = parseCursor(await file.load(), file.name) ?? this.known;
      return true;
    });
  }

  advance(change: Partial<Cursor>): Promise<void> {
    return this.#inOrder(async () => {
      const cursor = { ...this.known, ...change };
      await this.storage.cursorOf(this.receiver).save(`${JSON.stringify({ ...cursor, version: VERSION })}\n`);
      this.known = cursor;
    });
  }

  stepDown(): Promise<void> {
    return this.storage.leases.release(this.receiver);
  }

  async close(): Promise<void> {
    await this.stepDown();
    await this.storage.close();
  }
}

/** Whether a line comes after the cursor. A restored journal reuses line numbers, so a later time counts too. */
export const isPast = (cursor: Cursor, line: { seq: number; time: string }): boolean =>
  line.seq > cursor.seq || line.time > cursor.time;
