import type { LookupFunction } from 'node:net';
import { hasCode, WaybillError } from '../../core/errors.js';
import { scrub } from '../../core/text.js';
import { literalClassOf, namesLoopback } from '../../util/addresses.js';
import { HttpClient } from '../../util/http-client.js';
import { lookupFor, type Resolver } from '../../util/url-policy.js';
import type { Web } from './web.js';

const MAX_ORIGINS = 100;

function forbidden({ origin }: URL): WaybillError {
  return new WaybillError('url_forbidden', {
    message: `${scrub(origin)} is not HTTPS at a public address.`,
    hint: 'Nothing was sent. If it is to be trusted, the operator lists its origin in allow_private, under [fetch] in config.toml.',
  });
}

/** A client that reaches only public addresses over HTTPS, checked as it connects, unless the origin is listed. */
export function connectTo(url: URL, allowPrivate: readonly string[], resolver?: Resolver): HttpClient {
  if (allowPrivate.includes(url.origin)) return new HttpClient(url);
  if (url.protocol !== 'https:' || namesLoopback(url) || literalClassOf(url) === 'special')
    throw forbidden(url);
  const checked = lookupFor(url, 'outside', resolver);
  const lookup: LookupFunction = (hostname, options, callback) =>
    checked?.(hostname, options, (error, ...found) =>
      callback(hasCode(error, 'url_forbidden') ? forbidden(url) : error, ...found),
    );
  return new HttpClient(url, lookup);
}

/** Keeps one client for each origin, so that purchases share a connection. An idle one closes by itself. */
export function newSender(allowPrivate: readonly string[]): Web['send'] {
  const clients = new Map<string, HttpClient>();
  return async (url, request) => {
    const client = clients.get(url.origin) ?? connectTo(url, allowPrivate);
    if (clients.size >= MAX_ORIGINS) clients.clear();
    clients.set(url.origin, client);
    return client.send(request, url);
  };
}
