import type { LookupAddress } from 'node:dns';
import { lookup } from 'node:dns/promises';
import type { LookupFunction } from 'node:net';
import { WaybillError } from '../core/errors.js';
import { scrub } from '../core/text.js';
import { classifyAddress, hostOf, literalClassOf, namesLoopback } from './addresses.js';

/** `trusted` is a URL from the user's own files or command line; `outside`, one from a tool call or a web page. */
export type Trust = 'trusted' | 'outside';

export type Resolver = (hostname: string) => Promise<LookupAddress[]>;

const systemResolver: Resolver = (hostname) => lookup(hostname, { all: true });

export const trustOf = (source: string): Trust => (source === 'tool' ? 'outside' : 'trusted');

function forbidden(url: URL, why: string): WaybillError {
  return new WaybillError('url_forbidden', {
    message: `A URL from a tool call or a web page may not lead to "${scrub(url.hostname)}": ${why}.`,
    hint: 'Name a service on this machine as localhost or 127.0.0.1. For one on a private network, the user adds a profile with `waybill gno profile add`.',
  });
}

/** What can be judged of an outside URL without resolving it. `from` is the page that names it or redirects to it. */
export function assertMayReach(url: URL, from?: URL): void {
  if (!/^https?:$/.test(url.protocol)) throw forbidden(url, 'it is not http or https');
  if (literalClassOf(url) === 'special') throw forbidden(url, 'it is a private or special address');
  if (from && namesLoopback(url) && !namesLoopback(from))
    throw forbidden(url, 'it is this machine, and the page that points to it is not');
}

/** The addresses of an outside URL. One bad address refuses them all, since a connection may fall back to any. */
export async function resolveOutside(url: URL, resolver = systemResolver): Promise<LookupAddress[]> {
  const wanted = namesLoopback(url) ? 'loopback' : 'public';
  const addresses = await resolver(hostOf(url));
  if (addresses.some(({ address }) => classifyAddress(address) !== wanted))
    throw forbidden(url, `it resolves to an address that is not ${wanted}`);
  return addresses;
}

/**
 * The socket connects to the addresses that were checked, which prevents DNS rebinding.
 * Node does not call `lookup` for an IP address, so those are checked at once.
 */
export function lookupFor(url: URL, trust: Trust, resolver?: Resolver): LookupFunction | undefined {
  if (trust === 'trusted') return undefined;
  assertMayReach(url);
  return (_hostname, { all }, callback) => {
    resolveOutside(url, resolver).then(
      (addresses) => {
        const [first] = addresses;
        if (!first) callback(Object.assign(new Error('ENOTFOUND'), { code: 'ENOTFOUND' }), []);
        else if (all) callback(null, addresses);
        else callback(null, first.address, first.family);
      },
      (error) => callback(error, []),
    );
  };
}
