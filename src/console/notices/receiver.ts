import type { ReceiverName } from '../../core/store.js';
import type { Notice } from '../../queries/notices.js';
import { fetchBounded } from '../../util/fetch.js';
import { retryAfterMs, Unreachable } from '../../util/http-client.js';

const TIMEOUT_MS = 20_000;
const LONGEST_RETRY_AFTER_MS = 60 * 60_000;

export interface Post {
  url: URL;
  json: object;
  headers?: Record<string, string>;
}

/** Somewhere that notices go. */
export interface Receiver {
  name: ReceiverName;
  /** Whether it is told of payments that come in. */
  incoming?: boolean;
  /** Asked before each attempt. Undefined if the notice is not for this receiver, or no longer matters. `page` is its link. */
  postFor(notice: Notice, page: string, nowMs: number): Promise<Post | undefined>;
  delivered?(post: Post): void;
}

interface Failure {
  fault: string;
  retryAfterMs: number;
}

export const GONE: Failure = {
  fault:
    'the receiver answered 410, so nothing more is sent to it. Notices are kept until the server is restarted with a URL that takes them.',
  retryAfterMs: LONGEST_RETRY_AFTER_MS,
};

/** One attempt. Undefined if the receiver took it. */
export async function attempt(
  { url, ...post }: Post,
  nowMs: number,
  signal: AbortSignal,
): Promise<Failure | undefined> {
  try {
    const { status, headers } = await fetchBounded(url, {
      ...post,
      trust: 'trusted',
      timeoutMs: TIMEOUT_MS,
      maxBytes: 4096,
      signal,
    });
    if (status >= 200 && status < 300) return undefined;
    const waitMs = Math.min(retryAfterMs(headers['retry-after'], nowMs), LONGEST_RETRY_AFTER_MS);
    return status === 410 ? GONE : { fault: `the receiver answered ${status}.`, retryAfterMs: waitMs };
  } catch (error) {
    if (error instanceof Unreachable) return { fault: `${error.message}.`, retryAfterMs: 0 };
    throw error;
  }
}
