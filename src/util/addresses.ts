import { isIP } from 'node:net';
import ipaddr from 'ipaddr.js';

type AddressClass = 'public' | 'loopback' | 'special';

const GLOBAL_UNICAST = '2000::/3';
const NAT64 = '64:ff9b::/96';

const within = (address: ipaddr.IPv6, range: string) => address.match(ipaddr.IPv6.parseCIDR(range));

/** Whatever is not known to be public or loopback is special, text that is no address included. */
export function classifyAddress(text: string): AddressClass {
  if (!isIP(text) || !ipaddr.isValid(text)) return 'special';
  const address = ipaddr.process(text);
  if (address.range() === 'loopback') return 'loopback';
  if (address instanceof ipaddr.IPv6 && !within(address, GLOBAL_UNICAST)) {
    // A network with only IPv6 reaches every IPv4 host through this prefix, so the host is what counts.
    const behind = address.toByteArray().slice(12).join('.');
    return within(address, NAT64) && classifyAddress(behind) === 'public' ? 'public' : 'special';
  }
  return address.range() === 'unicast' ? 'public' : 'special';
}

/** Without the brackets of an IPv6 literal. */
export const hostOf = ({ hostname }: URL): string => hostname.replace(/^\[|\]$/g, '');

/** Undefined for a name. `URL` has already respelt forms such as `0x7f.1` and `2130706433`. */
export function literalClassOf(url: URL): AddressClass | undefined {
  const host = hostOf(url);
  return isIP(host) ? classifyAddress(host) : undefined;
}

/** Whether the URL names this machine explicitly, as `localhost` or a loopback address. */
export const namesLoopback = (url: URL): boolean =>
  url.hostname === 'localhost' || literalClassOf(url) === 'loopback';
