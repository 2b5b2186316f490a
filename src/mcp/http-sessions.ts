import { randomBytes } from 'node:crypto';
import type { HttpLimits } from '../config/http-limits.js';
import type { HttpTransport } from './http-transport.js';

export interface HttpSession {
  tokenId: string;
  transport: HttpTransport;
  /** Ends the waits of the calls in progress, answers them, and closes the transport. */
  close(): Promise<void>;
}

/** Clients rarely end their sessions and cannot recover a lost one, so one is dropped only to make room. */
export class Sessions {
  /** Least recently used first. */
  readonly #sessions = new Map<string, HttpSession>();
  readonly #closing = new Set<Promise<unknown>>();

  constructor(readonly limits: HttpLimits) {}

  get isEmpty(): boolean {
    return this.#sessions.size === 0;
  }

  /** Over a limit, evicts the least recently used session of the connect token that holds the most. */
  add(session: HttpSession): string {
    const id = randomBytes(16).toString('hex');
    this.#sessions.set(id, session);
    const own = this.#idsOf(session.tokenId);
    const most = [...this.#sessions.values()]
      .map(({ tokenId }) => this.#idsOf(tokenId))
      .reduce((a, b) => (b.length > a.length ? b : a), own.length > 1 ? own : []);
    if (own.length > this.limits.sessionsPerToken || this.#sessions.size > this.limits.sessions)
      this.end(most[0] ?? id);
    return id;
  }

  /** Another connect token's session is treated as unknown. */
  use(id: string, tokenId: string): HttpSession | undefined {
    const session = this.#sessions.get(id);
    if (session?.tokenId !== tokenId) return undefined;
    this.#sessions.delete(id);
    this.#sessions.set(id, session);
    return session;
  }

  end(id: string): void {
    const closing = this.#sessions.get(id)?.close();
    this.#sessions.delete(id);
    if (!closing) return;
    this.#closing.add(closing);
    void Promise.allSettled([closing]).then(() => this.#closing.delete(closing));
  }

  endAllBut(isKept: (tokenId: string) => boolean): void {
    for (const [id, { tokenId }] of this.#sessions) if (!isKept(tokenId)) this.end(id);
  }

  async close(): Promise<void> {
    this.endAllBut(() => false);
    await Promise.allSettled(this.#closing);
  }

  #idsOf(tokenId: string): string[] {
    return [...this.#sessions].flatMap(([id, session]) => (session.tokenId === tokenId ? id : []));
  }
}
