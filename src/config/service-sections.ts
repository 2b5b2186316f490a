import * as z from 'zod';

const Text = z.string().trim().min(1);

const Tenant = z
  .string()
  .regex(
    /^[a-z][a-z0-9_-]{0,63}$/,
    'must be a lower-case letter and up to 63 more, digits, dashes or underscores',
  );

/** The tables of `config.toml` for the services behind the `node` toolset. */
export const SERVICE_SECTIONS = {
  ipfs: z
    .strictObject({
      api_url: Text.optional(),
      pin_timeout_seconds: z.number().positive().max(3600).optional(),
    })
    .optional(),
  faucet: z.strictObject({ url: Text.optional() }).optional(),
  memory: z.strictObject({ shared: z.record(Tenant, Text) }).optional(),
  core: z.strictObject({ url: Text, token_file: Text }).optional(),
};
