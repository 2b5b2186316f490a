import * as z from 'zod';
import { chainNamed } from '../chains/names.js';
import { isRecord } from '../core/json.js';
import { namesLoopback } from '../util/addresses.js';
import { invalidConfig } from './invalid.js';

const matching = (pattern: RegExp, message: string) => z.string().regex(pattern, message);

const ChainId = matching(
  /^eip155:[1-9]\d{0,14}$/,
  'is neither a known name, such as "base", nor a chain id such as "eip155:1"',
);

export const RpcUrl = z
  .string()
  .trim()
  .refine(
    (text) => URL.canParse(text) && /^https?:$/.test(new URL(text).protocol),
    'is not an http or https URL',
  );

/** For what must not cross a network in clear. */
export const SecureUrl = RpcUrl.refine((text) => {
  const url = URL.parse(text);
  return url?.protocol === 'https:' || (url && namesLoopback(url));
}, 'must be https, unless it is on loopback');

/** An origin, as a browser's address bar has it. */
export const PublicUrl = SecureUrl.refine(
  (text) => URL.parse(text)?.href === `${URL.parse(text)?.origin}/`,
  'must be only a scheme, a name and a port, such as https://waybill.example.com',
).overwrite((text) => URL.parse(text)?.origin ?? text);

export function urlOf(name: string, text: string): URL {
  if (!RpcUrl.safeParse(text).success) throw invalidConfig(`${name} is not an http or https URL.`);
  return new URL(text);
}

export const FeeMode = z.enum(['eip1559', 'legacy']);

const Amount = z.string(
  'must be a decimal string in quotes, such as "0.05", because a number can be rounded',
);
const Positive = z.int().positive();
export const SettingSeconds = z.number().positive();

const TOKEN_NAME = /^[A-Za-z][A-Za-z0-9._-]{0,23}$/;
const TokenName = z
  .string()
  .regex(TOKEN_NAME, 'must be a letter and up to 23 more letters, digits, dots, dashes or underscores');
const Addresses = z.array(z.string()).optional();

export const HeaderValue = z
  .string()
  .trim()
  .regex(/^[ -~]{1,8192}$/, 'must be one line of ASCII text');
const HEADER_NAME = /^(?!(content-(length|type)|transfer-encoding|connection)$)[\w-]{1,64}$/i;
// A message about one entry would show its name, and a mistyped name may hold the secret.
const Headers = z
  .record(z.string(), z.unknown())
  .refine(
    (given) => Object.keys(given).every((name) => HEADER_NAME.test(name)),
    'has a name that is not a header that can be set',
  )
  .pipe(z.record(z.string(), HeaderValue));
const NodeUrl = z.preprocess(
  (given) => (typeof given === 'string' ? { url: given } : given),
  z.strictObject({ url: RpcUrl, headers: Headers.optional() }, 'is not an http or https URL'),
);

const Chain = z.strictObject({
  rpc_url: NodeUrl.optional(),
  rpc_urls: z.array(NodeUrl).min(1).max(16).optional(),
  rpc_timeout_seconds: SettingSeconds.max(30).optional(),
  fee_mode: FeeMode.optional(),
  native_symbol: matching(/^[A-Za-z]{1,12}$/, 'must be 1 to 12 letters').optional(),
  tokens: z.record(TokenName, z.string('must be an address in quotes')).optional(),
  confirmations: Positive.optional(),
  final_depth: Positive.optional(),
  send_window: Positive.optional(),
  bump_after_blocks: Positive.optional(),
  blocks_on_demand: z.boolean().optional(),
  minimum_tip_gwei: Amount.optional(),
  genesis_hash: matching(/^0x[0-9a-fA-F]{64}$/, 'is not 0x and 64 hex digits').optional(),
  addresses: z
    .record(
      matching(/^[A-Za-z][\w.-]{0,63}$/, 'must be a letter and up to 63 letters, digits, dots or dashes'),
      matching(/^0x[0-9a-fA-F]{40}$/, 'is not 0x and 40 hex digits'),
    )
    .optional(),
  explorer_api_url: RpcUrl.optional(),
});
export type ChainSection = z.infer<typeof Chain>;

const AssetKey = z
  .string()
  .refine(
    (key) => TOKEN_NAME.test(key) || /^0x\w{40}$/.test(key),
    "is not native, nor a token's name or address",
  );
const Bounds = z
  .strictObject({
    per_transaction: Amount,
    per_day: Amount,
    per_week: Amount,
    per_month: Amount,
    ask_above: Amount,
    ask_above_per_payee: Amount,
    quorum: z
      .array(
        z.strictObject({
          above: Amount,
          operators: z.int().min(2, 'must be at least 2. For one operator, use ask_above'),
        }),
      )
      .max(16),
  })
  .partial();

const AssetLimits = Bounds.extend({ per_purchase: Amount.optional(), per_origin_day: Amount.optional() });

const DollarLimits = Bounds.extend({ tokens: z.array(TokenName).optional() });
export type DollarLimits = z.infer<typeof DollarLimits>;

/** A host alone stands for its https origin. Anything that is no origin is returned as it is. */
function originIn(text: string): string {
  const url = URL.parse(text.includes('://') ? text.trim() : `https://${text.trim()}`);
  return url && url.href === `${url.origin}/` ? url.origin : text;
}

export const Origins = z.array(
  z
    .string()
    .overwrite(originIn)
    .regex(
      /^https?:\/\/[\w.:[\]-]+$/,
      'is not an origin such as "https://api.example.com", with no path or wildcard',
    ),
);

const Domains = z.array(
  z
    .string()
    .trim()
    .toLowerCase()
    .regex(/^[\w.:[\]-]+$/, 'is not a domain such as "example.com", with no scheme, path or wildcard'),
);

/** A table's keys may be chains' names. */
const byChain = <Table extends z.ZodType>(table: Table) =>
  z.preprocess((given, context) => {
    if (!isRecord(given)) return given;
    const entries = Object.entries(given).map(([key, value]) => [chainNamed(key), value] as const);
    const [twice] = entries.find(([id], index) => entries.findIndex(([other]) => other === id) < index) ?? [];
    if (twice) context.addIssue({ code: 'custom', message: `names ${twice} twice` });
    return Object.fromEntries(entries);
  }, table);

const ChainPolicies = byChain(
  z.record(
    matching(
      /^(eip155:[1-9]\d{0,14}|gno:[a-z0-9._-]{1,64})$/,
      'is neither a known name, such as "base", nor a chain id such as "eip155:1" or "gno:dev"',
    ),
    z.strictObject({
      max_fee: Amount.optional(),
      fees_per_day: Amount.optional(),
      allow_scripts: z.boolean().optional(),
      accounts: z.array(z.string()).optional(),
      recipients: Addresses,
      contract_recipients: Addresses,
      origins: Origins.optional(),
      sign_in_domains: Domains.optional(),
      spenders: Addresses,
      contracts: Addresses,
      allow_deploys: z.boolean().optional(),
      max_slippage_bps: z.int().min(0).max(10_000).optional(),
      assets: z.record(AssetKey, AssetLimits).optional(),
    }),
  ),
);

/** `dollars` stands among the chains' tables, and spans them. */
export const PolicySection = z
  .looseObject({ dollars: DollarLimits.optional() })
  .transform(({ dollars, ...tables }, context) => {
    const chains = ChainPolicies.safeParse(tables);
    for (const issue of chains.error?.issues ?? []) context.addIssue({ ...issue });
    return { dollars, chains: chains.data ?? {} };
  });
export type PolicySection = z.infer<typeof PolicySection>;

export const CONFIG_VERSION = 1;

/** The tables that belong to no feature. */
export const ConfigFile = z.strictObject({
  version: z.literal(CONFIG_VERSION).optional(),
  lock_timeout_seconds: SettingSeconds.max(600).optional(),
  approval: z
    .strictObject({
      expiry_seconds: SettingSeconds.max(86_400).optional(),
      operator_expiry_seconds: SettingSeconds.max(604_800).optional(),
    })
    .optional(),
  chains: byChain(z.record(ChainId, Chain)).optional(),
  policy: PolicySection.optional(),
  webhook: z.strictObject({ url: RpcUrl, incoming: z.boolean().optional() }).optional(),
  public_url: PublicUrl.optional(),
  notify: z.strictObject({ ntfy_url: SecureUrl, slack_url: SecureUrl }).partial().optional(),
});
export type ConfigFile = z.infer<typeof ConfigFile>;
