import { failuresOf } from '../../core/gate.js';
import type { Request } from './archive.js';
import { gateKey, laneRefOf, type State } from './state.js';

export interface Gated {
  chain: string;
  initcodeHash: string;
  /** Of the chain that it would go on, once that is known. */
  genesis?: string;
}

export interface GateFailure {
  id: string;
  reason: string;
}

/** Why some code may not go on a chain. None if it is READY. Replay passes no `required`, since settings change. */
export function gateFailures(state: State, code: Gated, required?: readonly string[]): GateFailure[] {
  const record = state.gate.get(gateKey(code));
  if (!record) {
    const reason = 'It has not been run on exactly this code.';
    return (required ?? ['gate']).map((id) => ({ id, reason }));
  }
  if (record.genesis && code.genesis && record.genesis !== code.genesis)
    return [{ id: 'chain', reason: 'The code was checked on a chain with another first block.' }];
  return failuresOf(record, required);
}

export function gatedOf(state: State, { intent }: Pick<Request, 'intent'>): Gated | undefined {
  const { chain, initcodeHash } = intent;
  return initcodeHash ? { chain, initcodeHash, genesis: state.lane(laneRefOf(intent))?.genesis } : undefined;
}
