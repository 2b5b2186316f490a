import { WaybillError } from '../../core/errors.js';
import { failuresOf, type GateRecord, isReady } from '../../core/gate.js';
import { NOTHING_SIGNED } from '../../core/next-step.js';
import type { Operator } from '../../custody/operator-keys.js';
import type { Actor } from '../../journal/line.js';
import { isCommitted } from '../../machines/context.js';
import type { Engine } from '../engine.js';
import type { Commit } from '../ledger/commit.js';
import type { Request } from '../state/archive.js';
import { authorised } from '../state/authority.js';
import { type Gated, type GateFailure, gatedOf, gateFailures } from '../state/gate.js';
import type { State } from '../state/state.js';
import { refuse } from './refusals.js';

function notReady({ initcodeHash }: Gated, failures: GateFailure[]): WaybillError {
  return new WaybillError('deploy_not_ready', {
    message: `The deploy gate has not marked ${initcodeHash} READY. ${failures.map(({ id, reason }) => `${id}: ${reason}`).join(' ')}`,
    hint: [
      NOTHING_SIGNED,
      'The operator runs `waybill gate check` on this bytecode with these constructor arguments.',
    ],
    initcodeHash,
    failing: failures.map(({ id }) => id),
  });
}

export function assertReady(engine: Engine, state: State, code: Gated): void {
  const failures = gateFailures(state, code, engine.parts.requiredChecks);
  if (failures.length > 0) throw notReady(code, failures);
}

/** Ends a request whose code has stopped being READY since it was queued. */
export function assertStillReady(engine: Engine, commit: Commit, request: Request): void {
  const code = gatedOf(commit.state, request);
  const failures = code ? gateFailures(commit.state, code, engine.parts.requiredChecks) : [];
  if (code && failures.length > 0) refuse(commit, request, notReady(code, failures));
}

/** The latest record is the one that counts. Returns the waiting requests that it ended. */
export function recordGate(
  engine: Engine,
  actor: Actor,
  record: GateRecord,
  operator: Operator | undefined,
): Promise<string[]> {
  return engine.ledger.commit(actor, (commit) => {
    commit.act(authorised(commit.state, { type: 'GateChecked', record }, operator));
    if (isReady(record)) return [];
    // `Refused` frees the idempotency key and `Rejected` does not, so the same key works once the code passes.
    const { code, message } = notReady(record, failuresOf(record));
    return commit.state
      .openRequests()
      .filter(({ intent }) => intent.chain === record.chain && intent.initcodeHash === record.initcodeHash)
      .filter((request) => !isCommitted(request))
      .map(({ id }) => commit.record(id, { type: 'Refused', code, message }).id);
  });
}
