import assert from 'node:assert/strict';
import { DAY_MS } from './time.js';

export function assertWithin(limit, spends, name) {
  for (const { timeMs: start } of spends) {
    const day = spends.filter(({ timeMs }) => timeMs >= start && timeMs < start + DAY_MS);
    const total = day.reduce((sum, { amount }) => sum + amount, 0n);
    assert(total <= limit, `${name}: ${total} went within 24 hours`);
  }
}
