import { toWaybillError } from '../../core/errors.js';
import { type Engine, type Line, linesAfter } from '../../engine/index.js';
import type { StateName } from '../../machines/states.js';

const LOOK_MS = 100;

/** One journal line that moved a request. */
export interface Change {
  /** The line's number. */
  seq: number;
  time: string;
  /** Its event, such as `OperatorAsked` or `Confirmed`. */
  event: string;
  requestId: string;
  idempotencyKey?: string;
  /** As that line left it. */
  state: StateName;
  final: boolean;
}

const changesIn = (engine: Engine, lines: Line[]): Promise<Change[]> =>
  engine.read((state) =>
    lines.flatMap(({ entry: { seq, time, event, request: id } }) => {
      // A step's line is told as a change of the request that it belongs to.
      const request = state.request(state.request(id)?.intent.step?.of ?? id);
      const [, then] = request?.trail.find(([line]) => line === seq) ?? [];
      if (!request || !then) return [];
      const { idempotencyKey } = request.intent;
      const final = request.settled && request.version === seq;
      return { seq, time, event: event.type, requestId: request.id, idempotencyKey, state: then, final };
    }),
  );

/** Tells `listener` of each change after a line, by default the latest, whichever process makes it, until `signal` aborts. */
export async function followChanges(
  engine: Engine,
  listener: (change: Change) => unknown,
  signal: AbortSignal,
  after?: number,
): Promise<void> {
  let seq = after;
  let lastFault: string | undefined;

  async function catchUp(): Promise<void> {
    const length = await engine.read(({ head }) => head.seq);
    seq ??= length;
    const from = seq;
    if (length <= from) return;
    for await (const lines of linesAfter(engine, from)) {
      for (const change of await changesIn(
        engine,
        lines.filter(({ entry }) => entry.seq > from),
      )) {
        if (signal.aborted) return;
        await listener(change);
        seq = change.seq;
      }
      seq = Math.max(seq, lines.at(-1)?.entry.seq ?? 0);
    }
  }

  // After a fault, the listener's own too, the same change is delivered again, so that none is lost.
  for (; !signal.aborted; await engine.clock.sleep(lastFault ? 10 * LOOK_MS : LOOK_MS, { signal })) {
    const fault = await catchUp().then(
      () => undefined,
      (error: unknown) => toWaybillError(error).message,
    );
    if (fault && fault !== lastFault && !signal.aborted)
      engine.parts.report(`A subscription is held up: ${fault}`);
    lastFault = fault;
  }
}
