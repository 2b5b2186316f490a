import * as z from 'zod';
import { IdempotencyKey } from '../../../core/fields.js';
import type { Service } from '../../../core/service.js';
import { type CallDraft, queueCall } from '../../../engine/index.js';
import type { Context } from '../../../tools/tool.js';
import { reportRequest } from './request-view.js';

export const QUEUED_CALL_ERRORS = ['operator_required', 'idempotency_conflict', 'too_many_requests'] as const;

export const Cid = z
  .string()
  .regex(/^[A-Za-z0-9]{1,128}$/, 'must be a CID alone: 1 to 128 letters and digits')
  .describe('An IPFS content id.');

export const idempotency_key = IdempotencyKey.optional().describe(
  'The same key returns the same request, so a retry never acts twice.',
);

/** Queues a call to a service for the operator's approval. The service is not called yet. */
export async function queueServiceCall(context: Context, service: Service, draft: Omit<CallDraft, 'call'>) {
  const { engine, actor } = context;
  const call = { backEnd: service.id };
  const { request, deduplicated } = await queueCall(engine, actor, { ...draft, call });
  return { ...(await reportRequest(context, request)), deduplicated };
}
