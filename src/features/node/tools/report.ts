import { current, type Request, secretOf } from '../../../engine/index.js';
import { noteReported } from '../../../tools/reported.js';
import type { Context } from '../../../tools/tool.js';
import { type RequestView, requestViewOf } from './request-view.js';

/** A request as its caller is told of it. The sealed part of a result is for whoever asked, and nobody else. */
export async function report(context: Context, request: Request): Promise<RequestView> {
  const { engine, token } = context;
  noteReported(context, request);
  const view = await requestViewOf(engine, request);
  const isOwn = request.intent.owner === token?.name && !token?.readOnly;
  if (!isOwn || request.uses !== 'nothing' || !view.result) return view;
  // The view may be further on than the request that was given.
  const secret = secretOf(engine, await current(engine, request.id));
  return secret ? { ...view, result: { ...view.result, ...secret } } : view;
}
