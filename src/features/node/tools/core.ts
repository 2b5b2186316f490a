import * as z from 'zod';
import { isPrintable } from '../../../core/text.js';
import { WRITES } from '../../../tools/annotations.js';
import { type Context, defineTool, type Tool } from '../../../tools/tool.js';
import { configured } from '../services/open.js';
import { READ_ONLY } from './fields.js';
import { Cid, idempotency_key, QUEUED_CALL_ERRORS, queueServiceCall } from './queue.js';

const group = z
  .string()
  .regex(/^[!-~]{1,128}$/, 'must be 1 to 128 visible ASCII characters')
  .describe('An id from groups_list.');
const for_handle = z
  .string()
  .trim()
  .min(1)
  .max(64)
  .refine(isPrintable, 'must be printable text')
  .describe('Who the invite is for.');
const invite_id = z
  .string()
  .regex(/^[0-9a-fA-F]{16}$/, 'must be 16 hex digits')
  .describe('An inviteId from invites_list.');

const isOffered = ({ services }: Context) => services?.core !== undefined;

const read = (name: string, description: string, shape: z.ZodRawShape = {}): Tool =>
  defineTool({
    name,
    description: `${description} The answer is Citrate Core's.`,
    input: z.strictObject(shape),
    ...READ_ONLY,
    errors: ['service_unavailable', 'service_unproven', 'service_refused', 'result_too_large'],
    isOffered,
    async run({ services }, input) {
      const answer = await configured(services?.core).read(name, input);
      return { ...answer, source: 'citrate-core', untrustedFields: Object.keys(answer) };
    },
  });

function write<Field extends string>(
  name: string,
  purpose: string,
  shape: Record<Field, z.ZodString>,
  /** Each field comes quoted, so that a caller's text cannot pass for ours. */
  summarise: (quoted: Record<Field, string>) => string,
  warnings?: string[],
): Tool {
  const fields = Object.keys(shape) as Field[];
  return {
    name,
    description: `Ask to ${purpose}. It only queues a request, which the operator approves here and then in Citrate Core: follow it with request_status.`,
    input: z.strictObject({ ...shape, idempotency_key }),
    annotations: WRITES,
    connectTokens: 'writing',
    errors: QUEUED_CALL_ERRORS,
    isOffered,
    run(context, input) {
      const each = (spell: (value: unknown) => string) =>
        Object.fromEntries(fields.map((field) => [field, spell(input[field])])) as Record<Field, string>;
      return queueServiceCall(context, configured(context.services?.core), {
        operation: { ...each(String), type: name },
        summary: `Ask Citrate Core to ${summarise(each(JSON.stringify))}.`,
        warnings,
        idempotencyKey: idempotency_key.parse(input.idempotency_key),
      });
    },
  };
}

/** Only these are passed on, whatever else Core offers. */
export const CORE_TOOLS: readonly Tool[] = [
  read('groups_list', "List the operator's groups."),
  read('cluster_status', "How many of a group's peers are online, and its shared files.", { group }),
  read('cluster_peers', "List a group's peers.", { group }),
  read('cluster_devices', "List a group's members with their devices.", { group }),
  read('invites_list', "List a group's open invites, without their links.", { group }),
  read('devices_list', "List the operator's linked and revoked devices."),
  write('cluster_join', "join a group's cluster", { group }, (it) => `join the cluster of group ${it.group}`),
  write(
    'cluster_share',
    "share a file with a group's cluster",
    { group, cid: Cid },
    (it) => `share ${it.cid} with group ${it.group}`,
  ),
  write(
    'invite_create',
    'make a single-use invite to a group',
    { group, for_handle },
    (it) => `make an invite to group ${it.group} for ${it.for_handle}`,
    ['The caller receives the link, which admits whoever holds it.'],
  ),
  write(
    'invite_revoke',
    'revoke an invite',
    { group, invite_id },
    (it) => `revoke invite ${it.invite_id} to group ${it.group}`,
  ),
  write('anchor_propose', 'propose the anchors that are due', {}, () => 'propose the anchors that are due', [
    "Core signs anchors with its own wallet, which Waybill's policy does not bound.",
  ]),
];
