import * as z from 'zod';
import { parseJson } from '../../../core/json.js';
import type { Progress, Service } from '../../../core/service.js';
import { scrub } from '../../../core/text.js';
import { below, type Fetched, fetchBounded } from '../../../util/fetch.js';
import { Unreachable } from '../../../util/http-client.js';
import { afterFault, refusedBy, serviceId, unavailable } from './faults.js';

const READ_TIMEOUT_MS = 10_000;
const REPLY_BYTES = 64 * 1024;
const LIST_BYTES = 32 * 1024 * 1024;

export interface KuboConfig {
  url: URL;
  secrets: readonly string[];
  /** For one pin. An online daemon searches without end for content that nobody has. */
  timeoutMs: number;
}

export interface Kubo extends Service {
  /** The CIDs that are pinned with all that they link to, in order. */
  pins(): Promise<string[]>;
  /** Undefined where Kubo cannot tell, as for what is not a file or folder. */
  sizeOf(cid: string): Promise<number | undefined>;
}

const Pins = z.object({ Keys: z.record(z.string().regex(/^[A-Za-z0-9]{1,512}$/), z.unknown()).nullish() });
const Stat = z.object({ CumulativeSize: z.int().nonnegative() });
const Fault = z.object({ Message: z.string(), Type: z.literal('error') });

export function kubo({ url, secrets, timeoutMs: pinTimeoutMs }: KuboConfig): Kubo {
  function post(command: string, query: Record<string, string>, timeoutMs: number, maxBytes = REPLY_BYTES) {
    const target = below(url, `api/v0/${command}`);
    for (const [name, value] of Object.entries(query)) target.searchParams.set(name, value);
    return fetchBounded(target, { trust: 'trusted', method: 'POST', timeoutMs, maxBytes });
  }

  /** Undefined unless the reply shows that the command was not carried out. A proxy's 5xx may follow a pin. */
  function refusalIn({ status, body }: Fetched, cid?: string): string | undefined {
    const said = Fault.safeParse(parseJson(body)).data?.Message;
    if (said === undefined && (status < 300 || status >= 500)) return undefined;
    const text = said ?? `HTTP ${status} ${body}`;
    // `scrub` would redact a CID, which is as long as a key.
    return scrub(cid ? text.replaceAll(cid, '<cid>') : text, secrets);
  }

  const keysIn = ({ status, body }: Fetched) => {
    const pins = status === 200 ? Pins.safeParse(parseJson(body)).data : undefined;
    return pins && Object.keys(pins.Keys ?? {});
  };

  async function confirm(cid: string): Promise<Progress | undefined> {
    const reply = post('pin/ls', { arg: cid, type: 'recursive' }, READ_TIMEOUT_MS);
    const listed = await reply.then(keysIn, () => []);
    return listed?.length ? { kind: 'done', result: { pinned: cid, bond: null } } : undefined;
  }

  async function add(cid: string): Promise<Progress> {
    const reply = await post('pin/add', { arg: cid }, pinTimeoutMs);
    const message = refusalIn(reply, cid);
    return message === undefined
      ? { kind: 'unknown', text: `Kubo answered HTTP ${reply.status}, and does not list the pin.` }
      : { kind: 'refused', code: 'service_refused', message };
  }

  return {
    id: serviceId('kubo', url),
    longestMs: pinTimeoutMs + READ_TIMEOUT_MS,

    async perform({ operation: { cid = '' } }) {
      const progress = await add(cid).catch((error: unknown) => afterFault('Kubo', error));
      // Only the list of pins shows success, whatever the call answered.
      return progress.kind === 'refused' ? progress : ((await confirm(cid)) ?? progress);
    },

    poll: ({ operation: { cid = '' } }) => confirm(cid),

    async pins() {
      try {
        const reply = await post('pin/ls', { type: 'recursive' }, READ_TIMEOUT_MS, LIST_BYTES);
        if (reply.truncated) throw new Unreachable(`its list is over ${LIST_BYTES} bytes`, true);
        const [keys, refusal] = [keysIn(reply), refusalIn(reply)];
        if (refusal !== undefined) throw refusedBy('Kubo', refusal);
        if (!keys) throw new Unreachable(`its answer (HTTP ${reply.status}) is no list of pins`, true);
        return keys.sort();
      } catch (error) {
        throw unavailable('Kubo', error);
      }
    },

    sizeOf: (cid) =>
      post('files/stat', { arg: `/ipfs/${cid}`, offline: 'true' }, READ_TIMEOUT_MS).then(
        ({ body }) => Stat.safeParse(parseJson(body)).data?.CumulativeSize,
        () => undefined,
      ),
  };
}
