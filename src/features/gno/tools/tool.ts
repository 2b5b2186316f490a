import * as z from 'zod';
import { assertReaches } from '../../../access/refusals.js';
import { parseCoins, UGNOT } from '../../../chains/gno/coins.js';
import { toWaybillError } from '../../../core/errors.js';
import { IdempotencyKey } from '../../../core/fields.js';
import { type Context, defineTool, type Tool } from '../../../tools/tool.js';
import { gnoOf } from '../context.js';
import { chainOf, type Profile } from '../profiles/profile.js';

export const optionalString = (maxLength: number) => z.string().max(maxLength).optional();

const ProfileName = optionalString(64).describe('Default: a local dev node that answers, or else "testnet".');

export const KeyName = optionalString(64).describe('The name of an agent key. Default: "default".');

/** JSON can carry a lone surrogate and UTF-8 cannot, so such text would be signed as one thing and sent as another. */
export const Text = z.string().refine((text) => text.isWellFormed(), 'must be well-formed text');

export const IdempotencyKeyArgument = IdempotencyKey.optional().describe(
  'Names this write. A retry with the same key returns the first transaction and never sends a second.',
);

const pathSchema = (pattern: RegExp, example: string) =>
  z
    .string()
    .max(256)
    .regex(pattern, `must be a path such as ${example}`)
    .refine(
      (path) => path.split('/').every((part) => !/^\.{0,2}$/.test(part)),
      'must have no empty, "." or ".." part',
    );

export const RealmPath = pathSchema(/^gno\.land\/r\/[a-z0-9_\-/.]+$/, 'gno.land/r/demo/counter');

/** A realm or a pure package, but not the standard library. */
export const PackagePath = pathSchema(
  /^gno\.land\/[rp]\/[a-z0-9_\-/.]+$/,
  'gno.land/r/demo/counter or gno.land/p/demo/avl',
);

/** Undefined unless the text is an amount of ugnot above zero, with no other coin. */
export function parseUgnot(text: string): bigint | undefined {
  const coins = parseCoins(text);
  return coins?.size === 1 ? coins.get(UGNOT) : undefined;
}

export const READ_ERRORS = ['unknown_profile', 'chain_unreachable'] as const;
export const NODE_ERRORS = [...READ_ERRORS, 'chain_id_mismatch', 'history_mismatch', 'stale_block'] as const;
export const REQUEST_ERRORS = [...NODE_ERRORS, 'policy_denied', 'idempotency_conflict'] as const;
export const KEY_ERRORS = ['agent_identity_unavailable', 'invalid_key_name'] as const;
export const LANE_ERRORS = ['nonce_drift', 'chain_reset'] as const;

export const WRITE_ERRORS = [
  ...REQUEST_ERRORS,
  ...KEY_ERRORS,
  ...LANE_ERRORS,
  'insufficient_funds',
  'frozen',
  'request_rejected',
  'request_cancelled',
  'simulation_expired',
  'idempotency_key_retired',
  'possible_duplicate',
  'lane_busy',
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
  /** The profiles that it takes. With `hiddenIfNone`, the tool is not listed while there are none. */
  profiles?: { accepts(profile: Profile): boolean; hiddenIfNone?: boolean };
  run(context: Context, profile: Profile, input: z.output<z.ZodObject<Shape>>): Promise<Output>;
};

/** A tool that takes a `profile` argument. The profile's name is added to its errors. */
export function defineGnoTool<Shape extends z.ZodRawShape, Output extends object>(
  tool: Declared<Shape, Output>,
): Tool<z.ZodObject, Output> {
  const { accepts = () => true, hiddenIfNone } = tool.profiles ?? {};
  const profilesIn = (context: Context) => gnoOf(context).profiles().filter(accepts);
  return defineTool({
    ...tool,
    isOffered: (context) => !hiddenIfNone || profilesIn(context).length > 0,
    choices: (context) => ({ profile: profilesIn(context).map(({ name }) => name) }),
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
