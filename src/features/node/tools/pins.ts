import * as z from 'zod';
import { LIMITS } from '../../../core/limits.js';
import { callLink, type Request, type State } from '../../../engine/index.js';
import { WRITES } from '../../../tools/annotations.js';
import { type Context, defineTool } from '../../../tools/tool.js';
import { configured } from '../services/open.js';
import { READ_ONLY } from './fields.js';
import { Cid, idempotency_key, QUEUED_CALL_ERRORS, queueServiceCall } from './queue.js';

// Each size is a call to Kubo.
const SIZES_AT_ONCE = 10;

const isOffered = ({ services }: Context) => services?.kubo !== undefined;

const pinRequests = (state: State): Request[] =>
  [...state.archive.linked(callLink('pin_add'))].flatMap((id) => state.request(id) ?? []);

/** Kubo keeps no dates, so only a pin that was asked for here has one: that of the first time. */
const pinnedAt = (requests: Request[], owner: string | undefined) =>
  new Map(
    requests
      .filter(({ state, intent }) => state === 'confirmed' && (owner === undefined || owner === intent.owner))
      .map(({ intent, updatedAt }) => [intent.operation.cid, Date.parse(updatedAt)]),
  );

export const pinsList = defineTool({
  name: 'pins_list',
  description: `List what the operator's IPFS node has pinned, ${LIMITS.pageSize} at a time.`,
  input: z.strictObject({ cursor: Cid.optional().describe("The last page's nextCursor.") }),
  ...READ_ONLY,
  errors: ['service_unavailable', 'service_refused'],
  isOffered,
  async run({ engine, actor, services }, { cursor = '' }) {
    const kubo = configured(services?.kubo);
    const all = await kubo.pins();
    const rest = all.filter((cid) => cid > cursor);
    const page = rest.slice(0, LIMITS.pageSize);
    const sizes: (number | undefined)[] = [];
    while (sizes.length < page.length)
      sizes.push(
        ...(await Promise.all(page.slice(sizes.length, sizes.length + SIZES_AT_ONCE).map(kubo.sizeOf))),
      );
    const times = await engine.read((state) => pinnedAt(pinRequests(state), actor.token));
    return {
      pins: page.map((cid, index) => ({
        cid,
        sizeBytes: sizes[index] ?? null,
        bondSalt: null,
        pinState: 'pinned',
        addedAt: times.get(cid) ?? null,
      })),
      total: all.length,
      nextCursor: rest.length > page.length ? page.at(-1) : undefined,
    };
  },
});

export const pinAdd = defineTool({
  name: 'pin_add',
  description:
    'Ask the operator to pin content on their IPFS node. It only queues a request: follow it with request_status.',
  input: z.strictObject({ cid: Cid, idempotency_key }),
  annotations: WRITES,
  connectTokens: 'writing',
  errors: QUEUED_CALL_ERRORS,
  isOffered,
  run: (context, { cid, idempotency_key: idempotencyKey }) =>
    queueServiceCall(context, configured(context.services?.kubo), {
      operation: { type: 'pin_add', cid },
      summary: `Pin ${cid} on the IPFS node.`,
      warnings: ['The node fetches, keeps and serves this content. Its size is not known beforehand.'],
      idempotencyKey,
    }),
});
