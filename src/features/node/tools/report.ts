import { isAction } from '../../../core/service.js';
import { current } from '../../../engine/commands/status.js';
import { secretOf } from '../../../engine/flows/service.js';
import type { Request } from '../../../engine/state/archive.js';
import { noteReported } from '../../../tools/reported.js';
import type { Context } from '../../../tools/tool.js';
import { type RequestView, requestViewOf } from './request-view.js';

/** A request as its caller is told of it. The sealed part of a result is for whoever asked, and nobody else. */
export async function report(context: Context, request: Request): Promise<RequestView> {
  const { engine, token } = context;
  noteReported(context, request);
  const view = await requestViewOf(engine, request);
  const isOwn = request.intent.owner === token?.name && !token?.readOnly;
  if (!isOwn || !isAction(request.intent) || !view.result) return view;
  // The view may be further on than the request that was given.
  const secret = secretOf(engine, await current(engine, request.id));
  return secret ? { ...view, result: { ...view.result, ...secret } } : view;
}
