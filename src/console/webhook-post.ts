import { createHmac } from 'node:crypto';
import type { WebhookSettings } from '../config/webhook.js';
import type { Notice } from '../queries/notices.js';
import { fetchBounded } from '../util/fetch.js';
import { retryAfterMs, Unreachable } from '../util/http-client.js';

const TIMEOUT_MS = 20_000;
const LONGEST_RETRY_AFTER_MS = 60 * 60_000;

interface Failure {
  fault: string;
  retryAfterMs: number;
}

export const GONE: Failure = {
  fault:
    'the receiver answered 410, so nothing more is sent to it. Notices are kept until the server is restarted with a URL that takes them.',
  retryAfterMs: LONGEST_RETRY_AFTER_MS,
};

/** One attempt, as Standard Webhooks describes it. Undefined if the receiver took the notice. */
export async function postNotice(
  { url, keys }: WebhookSettings,
  { id, type, timestamp, data }: Notice,
  consoleUrl: string,
  nowMs: number,
  signal: AbortSignal,
): Promise<Failure | undefined> {
  const page = `${consoleUrl}#/${data.requestId ? `requests/${data.requestId}` : 'accounts'}`;
  const json = { version: 1, type, timestamp, data: { ...data, url: page } };
  const sentAt = Math.floor(nowMs / 1000);
  const sign = (key: Uint8Array) =>
    createHmac('sha256', key)
      .update(`${id}.${sentAt}.${JSON.stringify(json)}`)
      .digest('base64');
  try {
    const { status, headers } = await fetchBounded(url, {
      trust: 'trusted',
      json,
      headers: {
        'webhook-id': id,
        'webhook-timestamp': `${sentAt}`,
        'webhook-signature': keys.map((key) => `v1,${sign(key)}`).join(' '),
      },
      timeoutMs: TIMEOUT_MS,
      maxBytes: 1024,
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
