import { MAX_CLOCK_SKEW_MS } from '../../../core/freshness.js';
import { counted } from '../../../core/text.js';
import type { Engine, State } from '../../../engine/index.js';
import { waitOf } from '../../../engine/index.js';
import { WAITS } from '../../../queries/next-step.js';
import { stuckRequests } from '../../../queries/stuck.js';
import { type Finding, failed, ok, warning } from './finding.js';

const STUCK_SHOWN = 10;

const SET_CLOCK = 'Set the clock right, and keep it so with NTP (on Linux, `timedatectl set-ntp true`).';

const seconds = (ms: number) => Math.round(Math.abs(ms) / 1000);

/** `skewMs` is how far the store's clock is from this machine's. Only a database has its own. */
export function checkClock({ time }: State, nowMs: number, skewMs: number): Finding {
  const wrongClock = (message: string) => failed('clock', message, SET_CLOCK);
  if (Math.abs(skewMs) > MAX_CLOCK_SKEW_MS)
    return wrongClock(`This machine's clock and the database's are ${seconds(skewMs)} s apart.`);
  if (time - nowMs > MAX_CLOCK_SKEW_MS)
    return wrongClock(`The journal's last line is dated ${seconds(time - nowMs)} s from now.`);
  return ok('clock', 'It agrees with the journal.');
}

export function checkRequests(engine: Engine, state: State): Finding[] {
  const stuck = stuckRequests(engine, state);
  const drifted = [...state.lanes.values()].filter(({ drift }) => drift !== undefined);
  const undelivered = state
    .openRequests()
    .filter((each) => waitOf(engine, state, each)?.reason === 'delivery').length;
  const findings = [
    undelivered > 0 &&
      warning(
        'requests',
        `Nothing was delivered for ${counted(undelivered, 'paid purchase')}.`,
        'See `waybill purchases list --undelivered`.',
      ),
    state.frozen &&
      warning('requests', WAITS.frozen[0], 'Once the cause is dealt with, run `waybill unfreeze`.'),
    ...drifted.map(({ chain, signer }) =>
      failed(
        'requests',
        `${signer} has used a nonce on ${chain} that the journal cannot explain, so it signs nothing.`,
        'Look into it with `waybill account sync`.',
      ),
    ),
    ...stuck
      .slice(0, STUCK_SHOWN)
      .map(({ request, wait }) =>
        failed(
          'requests',
          `${request.id} is stuck (${wait.reason}). ${WAITS[wait.reason][0]}`,
          `Run \`waybill transfer status ${request.id}\`, which carries it on or says what to do. Do not pay again under a new key.`,
        ),
      ),
    stuck.length > STUCK_SHOWN &&
      failed('requests', `${stuck.length - STUCK_SHOWN} more are stuck.`, 'See `waybill requests list`.'),
  ].filter((finding) => typeof finding === 'object');
  return findings.length > 0 ? findings : [ok('requests', `${state.open.size} open, and none is stuck.`)];
}
