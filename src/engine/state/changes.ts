import * as z from 'zod';
import { Count, type Intent } from '../../core/intent.js';
import type { Kind } from '../registry.js';
import { ActSchema } from './acts.js';
import type { Request } from './archive.js';
import { type Change, isChange } from './authority.js';
import type { State } from './state.js';

/** The `call` of a change's request. */
const ChangeCall = z.strictObject({
  act: ActSchema,
  /** For a policy or an operator's passkey: what it was proposed on top of. */
  basis: z.union([Count, z.string()]).optional(),
  /** What goes into the vault with the act, sealed by the vault. */
  sealed: z.string().optional(),
});

/** Undefined for any other request. */
export function changeIn({ call, operation }: Intent) {
  const parsed = operation.type === CHANGE.name ? ChangeCall.safeParse(call).data : undefined;
  return parsed && isChange(parsed.act) ? { ...parsed, act: parsed.act } : undefined;
}

export const CHANGE: Kind = {
  name: 'change',
  flow: 'change',
  uses: 'nothing',
  risk: 'none',
  isSound: (intent) =>
    intent.owner === undefined && intent.outflows.length === 0 && changeIn(intent) !== undefined,
};

/** The changes that can still be made. */
export const openChanges = (state: State, nowMs: number): { request: Request; act: Change }[] =>
  state.openRequests().flatMap((request) => {
    const act =
      request.flow === 'change' && !state.isExpired(request, nowMs) && changeIn(request.intent)?.act;
    return act ? [{ request, act }] : [];
  });
