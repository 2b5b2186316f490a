import { deserialize, serialize } from 'node:v8';
import type { StateValue } from 'xstate';
import { sha256 } from '../../core/digest.js';
import type { Position } from '../../core/store.js';
import type { Vault } from '../../custody/vault.js';
import type { SegmentRef } from '../../journal/index/segment.js';
import type { Head } from '../../journal/line.js';
import type { RequestContext } from '../../machines/context.js';
import { resume } from '../../machines/request.js';
import { Spending } from '../../policy/spending.js';
import type { State } from '../state/state.js';

/** Raise it with any change to what replay derives or refuses, and only then: every home builds its index again. */
export const INDEX_EDITION = '7';

const LABEL = `index:${INDEX_EDITION}`;

/** A position in the journal, just after a line. */
export interface Mark extends Head {
  position: Position;
}

/** The state at one line: all of it that is in memory, and the segments that hold the rest. */
export interface Checkpoint extends Mark {
  time: number;
  /** An earlier position, from which that line is soon reached. */
  approach: Position;
  segments: SegmentRef[];
  state: Uint8Array;
}

export type Sealer = Pick<Vault, 'seal' | 'unseal'>;

/** Its first line is the hash of the rest, sealed by the vault. */
export function sealCheckpoint(checkpoint: Checkpoint, vault: Sealer): Uint8Array[] {
  const body = serialize(checkpoint);
  return [Buffer.from(`${vault.seal(LABEL, Buffer.from(sha256(body)))}\n`), body];
}

/** Undefined unless this edition wrote it, with this vault. */
export function openCheckpoint(bytes: Uint8Array, vault: Sealer): Checkpoint | undefined {
  const start = bytes.indexOf(0x0a) + 1;
  const body = bytes.subarray(start);
  try {
    const hash = vault.unseal(LABEL, Buffer.from(bytes.subarray(0, start)).toString());
    return Buffer.from(hash).toString() === sha256(body) ? deserialize(body) : undefined;
  } catch {
    return undefined;
  }
}

/** Every field is taken, so that a new one cannot be forgotten. */
function plainOf({ registry: _registry, archive: _archive, open, spending, budgets, ...fields }: State) {
  return {
    fields,
    spending: spending.tallies,
    budgets: budgets.tallies,
    open: Array.from(open.values(), ({ request, running: snapshot }) => ({
      request,
      value: snapshot.value as StateValue,
      context: snapshot.context as RequestContext,
    })),
  };
}

export const packState = (state: State): Uint8Array => serialize(plainOf(state));

/** Fills a new state. */
export function unpackState(state: State, packed: Uint8Array): void {
  const { fields, spending, budgets, open }: ReturnType<typeof plainOf> = deserialize(packed);
  Object.assign(state, fields, { spending: new Spending(spending), budgets: new Spending(budgets) });
  for (const { request, value, context } of open)
    state.open.set(request.id, { request, running: resume(request.flow, value, context) });
}
