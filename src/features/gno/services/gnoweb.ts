import { Parser } from 'htmlparser2';
import { WaybillError } from '../../../core/errors.js';
import { namesLoopback } from '../../../util/addresses.js';
import { type Fetched, fetchBounded } from '../../../util/fetch.js';
import { Unreachable } from '../../../util/http-client.js';
import type { Trust } from '../../../util/url-policy.js';

const TIMEOUT_MS = 10_000;
const PAGE_BYTES = 1024 * 1024;

/** What a page says of its chain. None of it has been checked. */
export interface Advertised {
  rpc: string;
  chainId: string;
  /** Where the redirects ended. */
  page: URL;
}

const failed = (why: string) =>
  new WaybillError('gnoweb_discovery_failed', {
    message: `The chain could not be read from that page: ${why}.`,
    hint: "Give the http or https URL of a gnoweb page, or the node's RPC URL and chain id.",
  });

/** Only the head is gnoweb's own: the body is whatever a realm rendered. The last duplicate wins. */
function metaTags(html: string): Map<string, string> {
  const tags = new Map<string, string>();
  const parser = new Parser({
    onopentag(tag, { name, content }) {
      if (tag === 'body') parser.pause();
      if (tag === 'meta' && name && content?.trim()) tags.set(name.toLowerCase(), content.trim());
    },
    onclosetag(tag) {
      if (tag === 'head') parser.pause();
    },
  });
  parser.write(html);
  return tags;
}

/** A local node is often named as `127.0.0.1:26657`, or with Tendermint's `tcp://`. */
function withScheme(rpc: string, page: URL): string {
  const bare = rpc.replace(/^tcp:\/\//, '');
  if (bare.includes('://') || !URL.canParse(`http://${bare}`)) return rpc;
  if (/^[^/]*:443(\/|$)/.test(bare)) return `https://${bare}`;
  const isPlain = bare !== rpc || namesLoopback(new URL(`http://${bare}`));
  return `${isPlain ? 'http:' : page.protocol}//${bare}`;
}

/** The status is ignored if the chain is named, since gnoweb's error pages name it too. */
export function advertisedBy({ status, headers, body, url }: Fetched): Advertised {
  const tags = metaTags(body);
  const [rpc, chainId] = ['rpc', 'chainid'].map(
    (field) => tags.get(`gnoconnect:${field}`) ?? headers[`gnoconnect-${field}`]?.toString(),
  );
  if (!rpc || !chainId)
    throw failed(`its answer (HTTP ${status}) lacks gnoconnect:rpc or gnoconnect:chainid`);
  return { rpc: withScheme(rpc, url), chainId, page: url };
}

export async function readGnoweb(url: string, trust: Trust, signal?: AbortSignal): Promise<Advertised> {
  if (!/^https?:\/\//i.test(url) || !URL.canParse(url)) throw failed('its URL is malformed');
  const options = { trust, signal, timeoutMs: TIMEOUT_MS, maxBytes: PAGE_BYTES };
  const page = await fetchBounded(new URL(url), options).catch((error: unknown) => {
    throw error instanceof Unreachable ? failed(error.message) : error;
  });
  return advertisedBy(page);
}
