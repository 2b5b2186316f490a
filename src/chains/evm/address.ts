import type { Address } from 'viem';
import { getAddress, isAddress } from 'viem/utils';
import { WaybillError } from '../../core/errors.js';
import { rulesFor } from './rules.js';

// Everything below 2^24 (zero, 0xdead, every chain's precompiles), the system caller, and the placeholder
// that some services use for the native coin. None has code, and a payment to any would succeed and be lost.
const RESERVED_EVERYWHERE = /^0x(0{34}[0-9a-f]{6}|f{39}e|e{40})$/;

/** An address that has no key, code or coins. */
export const NOBODY = '0x00000000000000000000000000000000000100c0';

/** An address in one case carries no checksum. One in mixed case must have the usual one, or the chain's own. */
export function parseAddress(text: string, field: string, chainId?: number): Address {
  const shaped = /^0x[0-9a-fA-F]{40}$/.test(text);
  const hasOwnChecksum = () =>
    chainId !== undefined &&
    rulesFor(chainId).ownChecksum &&
    getAddress(text.toLowerCase(), chainId) === text;
  if (shaped && (isAddress(text) || !/[a-f]/.test(text) || hasOwnChecksum()))
    return getAddress(text.toLowerCase());
  throw new WaybillError('invalid_address', {
    message: shaped
      ? `${field} has a wrong checksum, so it may be mistyped.`
      : `${field} is not 0x and 40 hex digits.`,
    hint: 'Copy the address again from its source. Do not repair it by hand.',
  });
}

function assertNotReserved(address: Address, range: RegExp | undefined): Address {
  if (!range?.test(address.toLowerCase())) return address;
  throw new WaybillError('reserved_recipient', {
    message: `${address} is the zero address, a precompile or a system address, where funds would be lost.`,
    hint: 'Check the recipient.',
  });
}

/** A chain's system contracts, such as the OP Stack's WETH and bridge, may be called and given an allowance. */
export const parseContract = (text: string, chainId: number, field: string): Address =>
  assertNotReserved(parseAddress(text, field, chainId), RESERVED_EVERYWHERE);

export const parseRecipient = (text: string, chainId: number, field = 'to'): Address =>
  assertNotReserved(parseContract(text, chainId, field), rulesFor(chainId).reserved);
