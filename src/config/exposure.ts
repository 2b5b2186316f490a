import { createPrivateKey, X509Certificate } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { isIP } from 'node:net';
import ipaddr from 'ipaddr.js';
import * as z from 'zod';
import { invalidArgument } from '../core/errors.js';
import { PublicUrl } from './schema.js';

const isRange = (text: string) =>
  isIP(text) !== 0 || (isIP(text.split('/')[0] ?? '') !== 0 && ipaddr.isValidCIDR(text));

export const ExposureFlags = z.object({
  host: z
    .string()
    .refine((text) => isIP(text) !== 0, 'is not an IP address')
    .default('127.0.0.1')
    .describe('The address to listen on. Beyond loopback it needs an https --public-url.'),
  publicUrl: PublicUrl.optional().describe(
    'The address that phones and agents use, such as https://waybill.example.com. Default: public_url.',
  ),
  tlsCert: z.string().optional().describe('A PEM file with the certificate for that name, and its chain.'),
  tlsKey: z.string().optional().describe('A PEM file with its key.'),
  proxy: z
    .array(z.string().refine(isRange, 'is not an IP address, nor a range such as 172.18.0.0/16'))
    .default([])
    .describe('The address or range of a proxy that ends TLS. No other machine may then connect.'),
});

/** Where a server listens, and how its traffic is kept from crossing a network in clear. */
export interface Exposure {
  host: string;
  publicUrl?: string;
  tls?: { cert: Buffer; key: Buffer };
  /** Whether a connection from this address is taken. */
  admits(address: string): boolean;
}

export const isLoopback = (address: string | undefined): boolean =>
  address !== undefined && ipaddr.isValid(address) && ipaddr.process(address).range() === 'loopback';

export const ON_LOOPBACK: Exposure = { host: '127.0.0.1', admits: () => true };

function readTls(certFile: string, keyFile: string, { hostname }: URL): Exposure['tls'] {
  const read = <T>(flag: string, file: string, parse: (pem: Buffer) => T): [Buffer, T] => {
    try {
      const pem = readFileSync(file);
      return [pem, parse(pem)];
    } catch {
      throw invalidArgument(
        `${flag} is not a PEM file that can be read.`,
        'Check its path. A key must have no passphrase.',
      );
    }
  };
  const [cert, certificate] = read('--tls-cert', certFile, (pem) => new X509Certificate(pem));
  const [key, privateKey] = read('--tls-key', keyFile, createPrivateKey);
  const name = hostname.replace(/^\[|\]$/g, '');
  if (!certificate.checkPrivateKey(privateKey))
    throw invalidArgument(
      '--tls-key is not the key of --tls-cert.',
      'Give the pair that was issued together.',
    );
  if (!(isIP(name) ? certificate.checkIP(name) : certificate.checkHost(name)))
    throw invalidArgument(
      `--tls-cert is not a certificate for ${name}.`,
      'Give one that is, or correct the public URL.',
    );
  return { cert, key };
}

function isIn(address: string, range: string): boolean {
  const peer = ipaddr.process(address);
  const [base, bits] = ipaddr.parseCIDR(
    range.includes('/') ? range : `${range}/${isIP(range) === 4 ? 32 : 128}`,
  );
  return peer.kind() === base.kind() && peer.match(base, bits);
}

export function exposureOf({
  host,
  publicUrl,
  tlsCert,
  tlsKey,
  proxy,
}: z.output<typeof ExposureFlags>): Exposure {
  const hasTls = tlsCert !== undefined || tlsKey !== undefined;
  if (!publicUrl && isLoopback(host) && host !== '127.0.0.1' && host !== '::1')
    throw invalidArgument(`The server would not answer to the name ${host}.`, 'Use 127.0.0.1 or ::1.');
  if (!publicUrl?.startsWith('https:')) {
    if (isLoopback(host) && !hasTls && proxy.length === 0) return { ...ON_LOOPBACK, host, publicUrl };
    throw invalidArgument(
      'Beyond loopback, and with TLS or a proxy, the server needs to know its https address.',
      'Add --public-url, such as https://waybill.example.com.',
    );
  }
  if (hasTls && !(tlsCert && tlsKey)) throw invalidArgument('--tls-cert and --tls-key go together.');
  if (!hasTls && proxy.length === 0)
    throw invalidArgument(
      `Nothing here provides the TLS of ${publicUrl}, so tokens and passphrases would cross the network in clear.`,
      'Give --tls-cert and --tls-key, or give --proxy the address of a proxy that ends TLS, such as 127.0.0.1.',
    );
  if (proxy.some((range) => /\/0+$/.test(range)))
    throw invalidArgument(
      '--proxy would take every address for the proxy.',
      "Give the proxy's own address or network.",
    );
  return {
    host,
    publicUrl,
    tls: tlsCert && tlsKey ? readTls(tlsCert, tlsKey, new URL(publicUrl)) : undefined,
    admits: (address) =>
      proxy.length === 0 || isLoopback(address) || proxy.some((range) => isIn(address, range)),
  };
}
