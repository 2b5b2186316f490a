import { HTTP_LIMITS, type HttpLimits } from '../../src/core/serving.js';
import { table } from './markdown.js';

const BOUNDED: Record<keyof HttpLimits, string> = {
  headerBytes: "Bytes in a request's headers",
  requestMs: 'Milliseconds for a request to arrive',
  connections: 'Open connections',
  sessions: 'Sessions',
  sessionsPerToken: 'Sessions of one token',
  inProgressPerToken: 'Requests in progress for one token',
  requestsPerMinute: 'Requests a minute for one token, unless `--rate-limit` is given',
  relayMs: 'Milliseconds that the relay waits for an answer',
};

export function httpLimits(): string {
  const names = Object.keys(HTTP_LIMITS) as (keyof HttpLimits)[];
  return table(
    ['What', 'At most'],
    names.map((name) => [BOUNDED[name], HTTP_LIMITS[name].toLocaleString('en-US')]),
  );
}
