import type { IncomingMessage, ServerResponse } from 'node:http';
import { authenticate, inbox, isAskedFor, type State } from '../engine/index.js';
import { STATES } from '../machines/states.js';
import { rollingDay } from '../queries/audit/rolling-day.js';
import { stuckRequests } from '../queries/stuck.js';
import { type Arrival, bearerOf } from '../util/http-server.js';
import type { Parts } from './api.js';
import { refuse, send } from './http.js';

type Sample = [value: number, labels?: Record<string, string>];

/** Totals only. A connect token may not see others' requests, so no label names an address, request or caller. */
function measure({ engine, senders }: Parts, state: State): Record<string, [help: string, ...Sample[]]> {
  const now = engine.clock.now();
  const open = state.openRequests().filter(({ intent }) => !intent.step);
  const waiting = inbox(state, now).filter(isAskedFor);
  const ages = waiting.map(({ updatedAt }) => (now - Date.parse(updatedAt)) / 1000);
  const longestWait = ages.reduce((a, b) => Math.max(a, b), 0);
  const drifted = [...state.lanes.values()].filter(({ drift }) => drift !== undefined);
  const byState = (count: (name: string) => number) =>
    STATES.map((name): Sample => [count(name), { state: name }]);
  const { last24Hours, feesLast24Hours } = rollingDay(state, {}, now);
  const limits = (field: 'spent' | 'perDay') =>
    last24Hours.flatMap(({ accountId, chain, asset, assetName, ...sums }): Sample[] =>
      accountId ? [[Number(sums[field]), { account: accountId, chain, asset: assetName ?? asset }]] : [],
    );
  const fees = (field: 'spent' | 'perDay') =>
    feesLast24Hours.flatMap(({ accountId, chain, ...sums }): Sample[] =>
      accountId ? [[Number(sums[field]), { account: accountId, chain }]] : [],
    );
  return {
    requests_settled_total: ['Requests that have ended.', ...byState((name) => state.endings.get(name) ?? 0)],
    requests_open: [
      'Requests that can still change.',
      ...byState((name) => open.filter((request) => request.state === name).length),
    ],
    requests_waiting: ['Requests that await an operator.', [waiting.length]],
    longest_wait_seconds: ['How long the oldest has awaited an operator.', [longestWait]],
    requests_stuck: ['Approved requests that need looking at.', [stuckRequests(engine, state).length]],
    lanes_drifted: ['Lanes stopped by a nonce that the journal cannot explain.', [drifted.length]],
    spent_24h: ['Whole units counted against a daily limit.', ...limits('spent')],
    daily_limit: ['The daily limit, in whole units.', ...limits('perDay')],
    fees_24h: ['Whole coins counted against the limit on fees.', ...fees('spent')],
    daily_fee_limit: ['The limit on fees, in whole coins.', ...fees('perDay')],
    frozen: ['1 while the home is frozen.', [state.frozen ? 1 : 0]],
    journal_lines: ["The journal's length.", [state.head.seq]],
    webhook_failing: [
      '1 while the webhook, ntfy or Slack cannot be delivered to.',
      [Number(senders.some((each) => each.status().fault))],
    ],
  };
}

export async function serveMetrics(
  parts: Parts,
  request: IncomingMessage,
  response: ServerResponse,
  arrival: Arrival,
) {
  const hint = 'Make one with `waybill token create prometheus --read-only`.';
  if (request.method !== 'GET') return refuse(response, 405, 'Only GET is served here.', hint);
  const token = await authenticate(parts.engine, bearerOf(request) ?? '');
  if (!token) {
    response.setHeader('www-authenticate', 'Bearer');
    return refuse(response, 401, 'Metrics need a connect token.', hint);
  }
  arrival.noteAuthenticated();
  if (!token.readOnly || token.accountId || token.chain) {
    const message = 'Metrics need a read-only token that is bound to no account or chain.';
    return refuse(response, 403, message, hint);
  }

  const { Counter, Gauge, Registry } = await import('prom-client');
  const registry = new Registry();
  const metrics = await parts.engine.read((state) => measure(parts, state));
  for (const [name, [help, ...samples]] of Object.entries(metrics)) {
    if (samples.length === 0) continue;
    const labelNames = Object.keys(samples[0]?.[1] ?? {});
    const options = { name: `waybill_${name}`, help, labelNames, registers: [registry] };
    const metric = name.endsWith('_total') ? new Counter(options) : new Gauge(options);
    for (const [value, labels = {}] of samples) metric.inc(labels, value);
  }
  send(response, 200, registry.contentType, await registry.metrics());
}
