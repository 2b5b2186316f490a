import type { IncomingMessage, ServerResponse } from 'node:http';

export const bearerOf = ({ headers }: IncomingMessage): string | undefined =>
  /^Bearer +(\S+)$/i.exec(headers.authorization ?? '')?.[1];

/** Aborts if the client leaves before it has its answer. */
export function disconnectSignal(response: ServerResponse): AbortSignal {
  const gone = new AbortController();
  if (response.closed) gone.abort();
  response.once('close', () => gone.abort());
  return gone.signal;
}

/** What the server tells a route of a request. */
export interface Arrival {
  /** The origins of the pages that may make it. */
  origins: readonly string[];
  /** To be called once its credential is accepted, so that its connection is not dropped to make room. */
  noteAuthenticated(): void;
}
