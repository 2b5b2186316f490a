import { keccak_256 } from '@noble/hashes/sha3.js';
import { bytesToHex, hexToBytes } from '@noble/hashes/utils.js';

export const keccakOf = (bytes: Uint8Array): string => `0x${bytesToHex(keccak_256(bytes))}`;

/** Of the bytecode followed by the constructor's arguments, in hex with its 0x. */
export const initcodeHashOf = (initcode: string): string => keccakOf(hexToBytes(initcode.slice(2)));
