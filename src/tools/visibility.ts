import type { ConnectToken } from '../access/connect-token.js';
import { type Request, type RequestRef, requestNotFound, requestOf } from '../engine/index.js';
import type { Context } from './tool.js';

export const maySee = (token: ConnectToken | undefined, { owner }: { owner?: string }): boolean =>
  !token || owner === token.name;

/** The request that a caller names. A connect token gets the same error for another's request as for a missing one. */
export function visibleRequest({ engine, token }: Context, ref: RequestRef): Promise<Request> {
  return engine.read((state) => {
    const request = requestOf(state, ref, token?.name);
    if (!maySee(token, request.intent)) throw requestNotFound(ref);
    return request;
  });
}

export async function assertVisible(context: Context, requestId: string): Promise<void> {
  if (context.token) await visibleRequest(context, requestId);
}
