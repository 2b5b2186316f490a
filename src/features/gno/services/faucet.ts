import * as z from 'zod';
import { hasCode } from '../../../core/errors.js';
import { parseJson } from '../../../core/json.js';
import { scrub } from '../../../core/text.js';
import { below, type Fetched, fetchBounded } from '../../../util/fetch.js';
import { Unreachable } from '../../../util/http-client.js';
import type { Trust } from '../../../util/url-policy.js';
import { credentialsOf } from '../../../util/url-secrets.js';

const GRANT_TIMEOUT_MS = 30_000;
const LIMITS_TIMEOUT_MS = 5000;
const REPLY_BYTES = 4096;

interface GrantRequest {
  url: string | URL;
  trust: Trust;
  address: string;
  chainId: string;
}

/** `refused` means that no grant was made. Whatever leaves that in doubt is `unknown`. */
type Grant =
  | { kind: 'granted'; hash?: string; amount?: bigint }
  | {
      kind: 'refused';
      code: 'faucet_refused' | 'faucet_rate_limited';
      text: string;
      retryAfterSeconds?: number;
    }
  | { kind: 'unknown'; text: string };

const Count = z.int().nonnegative();

const Limits = z.object({ grant_ugnot: Count, per_address: z.object({ max: Count, window_seconds: Count }) });
export type FaucetLimits = z.infer<typeof Limits>;

const Funded = z.object({ tx_hash: z.string().min(1), amount_ugnot: Count.optional().catch(undefined) });
const Limited = z.object({ error: z.string().optional(), retry_after_seconds: Count.optional() });
const DripError = z.object({ error: z.object({ code: z.int(), message: z.string() }) });
const Dripped = z.object({ result: z.string() });

// JSON-RPC's own errors come before the transfer. The faucet's -32000 may be a broadcast that timed out.
const DRIP_REFUSALS = new Set([-32700, -32600, -32601, -32602]);

const refused = (text: string): Grant => ({ kind: 'refused', code: 'faucet_refused', text });

const lacksRoute = ({ status }: Fetched) => status === 404 || status === 405;

/** Undefined if the faucet publishes none. Rejects with `url_forbidden` or `Unreachable`. */
export async function faucetLimits(url: string | URL, trust: Trust): Promise<FaucetLimits | undefined> {
  const options = { trust, timeoutMs: LIMITS_TIMEOUT_MS, maxBytes: REPLY_BYTES };
  const reply = await fetchBounded(below(url, 'limits'), options);
  if (lacksRoute(reply)) return undefined;
  const limits = Limits.safeParse(parseJson(reply.body));
  if (reply.status === 200 && limits.success) return limits.data;
  throw new Unreachable(`its answer (HTTP ${reply.status}) holds no limits`, true);
}

/** Undefined unless it is a 32-byte hash in base64 or hex. */
function hexHash(hash: string): string | undefined {
  if (/^[A-Za-z0-9+/]{43}=$/.test(hash)) return Buffer.from(hash, 'base64').toString('hex');
  return /^(?:0x)?([0-9a-f]{64})$/.exec(hash.toLowerCase())?.[1];
}

/** A faucet's error may quote the request, and so a credential in its URL. */
const scrubbed = ({ url }: Fetched, text: string) => scrub(text, credentialsOf(url));

/** Any answer but a grant. */
function otherAnswer(reply: Fetched): Grant {
  const { status, headers, body } = reply;
  const text = scrubbed(reply, `HTTP ${status} ${body}`);
  if (status === 429) {
    const limited = Limited.safeParse(parseJson(body)).data;
    const header = /^\d{1,9}$/.exec(headers['retry-after'] ?? '');
    return {
      kind: 'refused',
      code: 'faucet_rate_limited',
      text: limited?.error ? scrubbed(reply, limited.error) : text,
      retryAfterSeconds: limited?.retry_after_seconds ?? (header ? Number(header[0]) : undefined),
    };
  }
  // A 303 means that the POST was processed. A 503 that does not mention the wallet may be a proxy's, sent after a grant.
  const isRefusal =
    (status >= 300 && status < 500 && status !== 303) || (status === 503 && /wallet/i.test(body));
  return isRefusal ? refused(text) : { kind: 'unknown', text };
}

function fundAnswer(reply: Fetched): Grant {
  const funded = Funded.safeParse(parseJson(reply.body)).data;
  if (reply.status !== 200 || !funded) return otherAnswer(reply);
  const amount = funded.amount_ugnot === undefined ? undefined : BigInt(funded.amount_ugnot);
  return { kind: 'granted', hash: hexHash(funded.tx_hash), amount };
}

function dripAnswer(reply: Fetched): Grant {
  const json = reply.status === 200 ? parseJson(reply.body) : undefined;
  const error = DripError.safeParse(json).data?.error;
  if (!error) return Dripped.safeParse(json).success ? { kind: 'granted' } : otherAnswer(reply);
  const text = scrubbed(reply, error.message);
  return DRIP_REFUSALS.has(error.code) ? refused(text) : { kind: 'unknown', text };
}

/** Never throws. It tries agentfaucet's API, and falls back to gnolang/faucet's only if that route is missing. */
export async function requestGrant({ url, trust, address, chainId }: GrantRequest): Promise<Grant> {
  const post = (to: URL, json: object) =>
    fetchBounded(to, { trust, json, timeoutMs: GRANT_TIMEOUT_MS, maxBytes: REPLY_BYTES });
  if (!URL.canParse(String(url))) return refused('its URL is malformed');
  try {
    const reply = await post(below(url, 'fund'), { address, chain_id: chainId });
    if (!lacksRoute(reply)) return fundAnswer(reply);
    return dripAnswer(await post(new URL(url), { jsonrpc: '2.0', id: 1, method: 'drip', params: [address] }));
  } catch (error) {
    if (hasCode(error, 'url_forbidden') || (error instanceof Unreachable && !error.sent))
      return refused(error.message);
    return { kind: 'unknown', text: error instanceof Unreachable ? error.message : 'the request failed' };
  }
}
