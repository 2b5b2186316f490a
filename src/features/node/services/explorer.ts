import * as z from 'zod';
import { WaybillError } from '../../../core/errors.js';
import { parseJson } from '../../../core/json.js';
import { scrub } from '../../../core/text.js';
import { below, fetchBounded } from '../../../util/fetch.js';
import { Unreachable } from '../../../util/http-client.js';

const TIMEOUT_MS = 20_000;
// The reply holds the source too.
const REPLY_BYTES = 8 * 1024 * 1024;
const ABI_CHARS = 256 * 1024;

const Name = z
  .string()
  .transform((text) => scrub(text))
  .nullish();

const Contract = z.object({
  isContract: z.boolean(),
  verification: z
    .object({
      verified: z.boolean().nullish(),
      matchType: z.string().nullish(),
      contractName: Name,
      compilerVersion: Name,
      abi: z.array(z.record(z.string(), z.unknown())).nullish().catch(null),
    })
    .nullish(),
});

const unavailable = (why: string) =>
  new WaybillError('abi_unavailable', {
    message: `The explorer gave no ABI: ${why}.`,
    hint: 'Try again later. If it lasts, the operator checks explorer_api_url.',
  });

/** From CitrateScan's API. Only a full match is called verified, and an ABI with no match at all is withheld. */
export async function verifiedContract(api: URL, address: string, signal: AbortSignal | undefined) {
  const reply = await fetchBounded(below(api, `contract/${address}`), {
    trust: 'trusted',
    timeoutMs: TIMEOUT_MS,
    maxBytes: REPLY_BYTES,
    signal,
  }).catch((error: unknown) => {
    throw error instanceof Unreachable ? unavailable(error.message) : error;
  });
  if (reply.status !== 200) throw unavailable(`it answered HTTP ${reply.status}`);
  const { data } = Contract.safeParse(parseJson(reply.body));
  if (!data)
    throw unavailable(reply.truncated ? 'its answer is too large' : 'its answer is not a contract record');
  const { verified, matchType, abi = null, contractName, compilerVersion } = data.verification ?? {};
  if (!data.isContract || !matchType)
    return { status: data.isContract ? 'unverified' : 'notContract', abi: null };
  if (JSON.stringify(abi).length > ABI_CHARS) throw unavailable(`it is longer than ${ABI_CHARS} characters`);
  const status = verified && matchType === 'full' ? 'verified' : 'partial';
  return { status, contractName, compilerVersion, abi };
}
