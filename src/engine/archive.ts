import type { Actor } from '../journal/line.js';
import type { Status } from '../machines/request.js';

/** A request as the journal has it. Never changed: each line makes a new one. */
export interface Request extends Status {
  id: string;
  /** Of its first line. */
  seq: number;
  /** Of its latest line. */
  version: number;
  /** Of the line that proposed a higher ceiling. */
  proposedAt?: number;
  updatedAt: string;
  askedBy: Actor;
}

/** The part of the state that grows with history, kept apart so that a long replay can do without it. */
export interface Archive {
  opened(request: Request): void;
  settled(request: Request): void;
  get(id: string): Request | undefined;
  /** Makes a request findable by an idempotency key or a hash. */
  link(name: string, id: string): void;
  resolve(name: string): string | undefined;
  /** The ids of all requests, open ones too, that began before a line. */
  newestFirst(beforeSeq: number): Iterable<string>;
}

export function memoryArchive(): Archive {
  const order: { id: string; seq: number }[] = [];
  const requests = new Map<string, Request>();
  const links = new Map<string, string>();
  return {
    opened: ({ id, seq }) => order.push({ id, seq }),
    settled: (request) => requests.set(request.id, request),
    get: (id) => requests.get(id),
    link: (name, id) => links.set(name, id),
    resolve: (name) => links.get(name),
    *newestFirst(beforeSeq) {
      for (let index = order.findLastIndex(({ seq }) => seq < beforeSeq); index >= 0; index--) {
        const entry = order[index];
        if (entry) yield entry.id;
      }
    },
  };
}

/** Remembers nothing, so memory follows the open requests alone. */
export const NO_ARCHIVE: Archive = {
  opened() {},
  settled() {},
  get: () => undefined,
  link() {},
  resolve: () => undefined,
  newestFirst: () => [],
};
