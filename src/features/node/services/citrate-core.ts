import * as z from 'zod';
import { hasCode, WaybillError } from '../../../core/errors.js';
import type { Intent } from '../../../core/intent.js';
import { LIMITS } from '../../../core/limits.js';
import type { Progress, Result, Service } from '../../../core/service.js';
import { escapeText, excerpt, scrub } from '../../../core/text.js';
import { coreClient, LONGEST_CALL_MS } from './citrate-core-client.js';
import { afterFault, refusedBy, serviceId, unavailable } from './faults.js';

const NAME = 'Citrate Core';

// Core gives its user 15 minutes to decide, and carrying out the call takes more time after that.
const STUCK_AFTER_MS = 30 * 60_000;

const ANSWER_CHARS = 256 * 1024;
const MAX_DEPTH = 6;
const LINK_CHARS = 4096;
const INVITE_LINK = /citrate:\/\/invite\S*/gi;

const TOO_LONG = `${NAME}'s answer is longer than ${ANSWER_CHARS} characters.`;
const FORGOTTEN = `${NAME} no longer knows the request. It may have restarted.`;
const fits = (fields: Result) => JSON.stringify(fields).length <= ANSWER_CHARS;

export interface CoreConfig {
  url: URL;
  token: string;
}

export interface Core extends Service {
  read(tool: string, input: object): Promise<Result>;
}

const Queued = z.object({ requestId: z.string().regex(/^[\w-]{1,64}$/) });
const Status = z.object({
  state: z.string(),
  createdMs: z.number(),
  result: z.record(z.string(), z.unknown()).nullish(),
  reason: z.string().nullish(),
  error: z.string().nullish(),
  message: z.string().nullish(),
});

export function citrateCore({ url, token }: CoreConfig): Core {
  const call = coreClient(url, token);

  // Anyone who holds an invite's link can join, so it is redacted from every field.
  const redact = (text: string) => text.replaceAll(token, '[redacted]').replace(INVITE_LINK, '[redacted]');
  const scrubbed = (text: string) => scrub(redact(text));
  const tidy = (text: string) => escapeText(excerpt(redact(text), LIMITS.outsideTextChars));

  const fieldsOf = (object: object, depth = 0): Result =>
    Object.fromEntries(
      Object.entries(object)
        .filter(([name]) => name !== 'link')
        .map(([name, value]) => [tidy(name), bounded(value, depth + 1)]),
    );

  function bounded(value: unknown, depth: number): Result[string] {
    if (typeof value === 'string') return tidy(value);
    if (typeof value === 'boolean' || (typeof value === 'number' && Number.isFinite(value))) return value;
    if (typeof value !== 'object' || value === null || depth > MAX_DEPTH) return null;
    if (!Array.isArray(value)) return fieldsOf(value, depth);
    return value.map((item) => bounded(item, depth + 1));
  }

  function outcomeOf(status: z.infer<typeof Status>): Progress | undefined {
    const { state, result, reason, error, message } = status;
    const why = scrubbed([state, reason ?? error ?? message].filter(Boolean).join(': '));
    if (state === 'pending' || state === 'running') return undefined;
    // Its `failed` is any error after approval, such as a time-out on a daemon that went on to act.
    if (state === 'rejected' || state === 'expired')
      return { kind: 'refused', code: 'service_refused', message: `In ${NAME} it ended as ${why}` };
    if (state !== 'approved') return { kind: 'unknown', text: `In ${NAME} it ended as ${why}` };
    const link = result?.link;
    const secret = typeof link === 'string' ? { link: escapeText(excerpt(link, LINK_CHARS)) } : undefined;
    const fields = fieldsOf(result ?? {});
    return { kind: 'done', result: fits(fields) ? fields : { omitted: TOO_LONG }, secret };
  }

  async function queue({ operation: { type, ...input } }: Intent): Promise<Progress> {
    const answer = await call(type, input);
    if ('refusal' in answer)
      return { kind: 'refused', code: 'service_refused', message: scrubbed(answer.refusal) };
    const id = Queued.safeParse(answer.value).data?.requestId;
    // Core's ids begin again when it restarts, so only the time of creation tells its requests apart.
    const first = id === undefined ? undefined : await call('request_status', { id }).catch(() => undefined);
    const status = first && 'value' in first ? Status.safeParse(first.value).data : undefined;
    if (id === undefined || !status)
      return { kind: 'unknown', text: `${NAME} took it, and did not say how to follow it.` };
    const ticket = { id, createdMs: status.createdMs };
    return outcomeOf(status) ?? { kind: 'accepted', ticket, timeoutMs: STUCK_AFTER_MS };
  }

  return {
    id: serviceId('core', url),
    longestMs: 2 * LONGEST_CALL_MS,

    perform: (intent) =>
      queue(intent).catch(
        (error: unknown): Progress =>
          hasCode(error, 'service_unproven')
            ? { kind: 'refused', code: error.code, message: error.message }
            : afterFault(NAME, error),
      ),

    async poll(_intent, ticket) {
      const answer = ticket && (await call('request_status', { id: ticket.id }).catch(() => undefined));
      if (!answer) return undefined;
      const lost: Progress = { kind: 'unknown', text: FORGOTTEN };
      if ('refusal' in answer) return answer.byTool ? lost : undefined;
      const status = Status.safeParse(answer.value).data;
      return status && (status.createdMs === ticket.createdMs ? outcomeOf(status) : lost);
    },

    async read(tool, input) {
      const answer = await call(tool, input).catch((error: unknown) => {
        throw unavailable(NAME, error);
      });
      if ('refusal' in answer) throw refusedBy(NAME, scrubbed(answer.refusal));
      const fields = fieldsOf(answer.value);
      if (fits(fields)) return fields;
      throw new WaybillError('result_too_large', {
        message: TOO_LONG,
        hint: `Ask the operator to look in ${NAME}.`,
      });
    },
  };
}
