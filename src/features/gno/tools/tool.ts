import * as z from 'zod';
import { assertReaches } from '../../../access/refusals.js';
import { toWaybillError } from '../../../core/errors.js';
import { IdempotencyKey } from '../../../core/fields.js';
import { type Context, defineTool, type Tool } from '../../../tools/tool.js';
import { gnoOf, ProfileName } from '../context.js';
import { chainOf, type Profile } from '../profiles/profile.js';

/** JSON has room for text that UTF-8 has not, and it would be signed as one thing and sent as another. */
export const Text = z.string().refine((text) => text.isWellFormed(), 'must be well-formed text');

export const RetryKey = IdempotencyKey.optional().describe(
  'Names this write. A retry with the same key returns the first transaction and never sends a second.',
);

export const NODE_ERRORS = [
  'unknown_profile',
  'chain_unreachable',
  'chain_id_mismatch',
  'history_mismatch',
  'stale_block',
] as const;

export const WRITE_ERRORS = [
  ...NODE_ERRORS,
  'agent_identity_unavailable',
  'invalid_key_name',
  'insufficient_funds',
  'policy_denied',
  'frozen',
  'request_rejected',
  'request_cancelled',
  'simulation_expired',
  'idempotency_conflict',
  'idempotency_key_retired',
  'nonce_drift',
  'possible_duplicate',
  'lane_busy',
  'chain_reset',
  'transaction_replaced',
  'fee_above_ceiling',
  'too_many_requests',
  'out_of_gas',
  'invalid_call',
] as const;

type Declared<Shape extends z.ZodRawShape, Output extends object> = Omit<
  Tool<z.ZodObject, Output>,
  'input' | 'run'
> & {
  input: Shape;
  /** The profiles that it takes. A tool that is `gated` is not listed while there are none. */
  profiles?: { accepts(profile: Profile): boolean; gated?: boolean };
  run(context: Context, profile: Profile, input: z.output<z.ZodObject<Shape>>): Promise<Output>;
};

/** A tool that works on one profile, whose errors name it. */
export function defineGnoTool<Shape extends z.ZodRawShape, Output extends object>(
  tool: Declared<Shape, Output>,
): Tool<z.ZodObject, Output> {
  const { accepts = () => true, gated } = tool.profiles ?? {};
  const namesIn = (context: Context) =>
    gnoOf(context)
      .profiles()
      .filter(accepts)
      .map(({ name }) => name);
  return defineTool({
    ...tool,
    isOffered: (context) => !gated || namesIn(context).length > 0,
    choices: (context) => ({ profile: namesIn(context) }),
    input: z.strictObject({ profile: ProfileName, ...tool.input }) as z.ZodObject,
    async run(context, input) {
      const profile = await gnoOf(context).profile(input.profile as string | undefined);
      assertReaches(context.token, { chain: chainOf(profile) });
      return tool.run(context, profile, input as z.output<z.ZodObject<Shape>>).catch((error: unknown) => {
        throw toWaybillError(error).with({ profile: profile.name });
      });
    },
  });
}
