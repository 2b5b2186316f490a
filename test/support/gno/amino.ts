// The stand-in node's own reading of the wire format. It shares nothing with src, so that it can catch src out.
import { createHash } from 'node:crypto';
import { BinaryReader, BinaryWriter, WireType } from '@bufbuild/protobuf/wire';
import { ed25519 } from '@noble/curves/ed25519.js';
import { secp256k1 } from '@noble/curves/secp256k1.js';
import { ripemd160 } from '@noble/hashes/legacy.js';
import { bech32 } from '@scure/base';

export const ZERO_ADDRESS = 'g1qqqqqqqqqqqqqqqqqqqqqqqqqqqqqqqqqluuxe';
const ED25519 = '/tm.PubKeyEd25519';

// Fields in order, as `name:type`. Text has no type, `[]` marks a list, and `?` a field that JSON omits when empty.
const TYPES = {
  Tx: 'msg:any[] fee:Fee signatures:Signature[] memo',
  Any: 'type value:bytes',
  Fee: 'gas_wanted:int gas_fee',
  Signature: 'pub_key:any signature:bytes session_addr',
  Package: 'name path files:File[]',
  File: 'name body',
  Result: 'base:Base gas_wanted:int gas_used:int',
  Base: 'Error:any Data:bytes Events:any[] Log',
  Pair: 'key value',
  '/tm.PubKeySecp256k1': 'value:bytes',
  [ED25519]: 'value:bytes',
  '/bank.MsgSend': 'from_address to_address amount',
  '/vm.m_call': 'caller send max_deposit pkg_path func args:text[]?',
  '/vm.m_run': 'caller send max_deposit package:Package',
  '/vm.m_addpkg': 'creator package:Package send max_deposit',
  '/auth.m_create_session':
    'creator session_key:any expires_at:int allow_paths:text[]? spend_limit:text? spend_period:int?',
  '/auth.m_revoke_session': 'creator session_key:any',
  '/auth.m_revoke_all_sessions': 'creator',
  '/abci.StringError': 'value',
  '/tm.Event': 'type attrs:Pair[] pkg_path',
  '/bank.TransferEvent': 'from to coins',
  '/tm.StorageDepositEvent': 'bytes_delta:int fee_delta pkg_path',
  '/tm.StorageUnlockEvent': 'bytes_delta:int fee_refund pkg_path',
};
const EMPTY = { text: '', bytes: '', int: '0' };

const fieldsOf = (type) =>
  (TYPES[type]?.split(' ') ?? []).map((field) => {
    const [, name, kind = 'text', list, omitted] = /^(\w+)(?::(\w+))?(\[\])?(\?)?$/.exec(field);
    return { name, kind, list, omitted };
  });

export const base64 = (data) => Buffer.from(data).toString('base64');
export const unbase64 = (text) => Buffer.from(text ?? '', 'base64');
export const sha256 = (data) => createHash('sha256').update(data).digest();

function decodeValue(kind, bytes) {
  if (kind === 'text') return Buffer.from(bytes).toString();
  if (kind === 'bytes') return base64(bytes);
  if (kind !== 'any') return decode(kind, bytes);
  const { type, value } = decode('Any', bytes);
  if (!type.startsWith('/') || !TYPES[type]) throw new Error(`unknown type ${type}`);
  return { '@type': type, ...decode(type, unbase64(value)) };
}

/** From binary to amino's JSON. Throws on unknown fields and on fields out of order. */
export function decode(type, bytes) {
  const fields = fieldsOf(type);
  const value = Object.fromEntries(
    fields
      .filter(({ omitted }) => !omitted)
      .map(({ name, kind, list }) => [name, list ? [] : (EMPTY[kind] ?? null)]),
  );
  const reader = new BinaryReader(bytes);
  for (let last = 0; reader.pos < reader.len; ) {
    const [number, wire] = reader.tag();
    const { name, kind, list } = fields[number - 1];
    if (number < last || (number === last && !list) || (kind === 'int') !== (wire === WireType.Varint))
      throw new Error(`bad field ${name}`);
    last = number;
    const item = kind === 'int' ? `${reader.sint64()}` : decodeValue(kind, reader.bytes());
    value[name] = list ? [...(value[name] ?? []), item] : item;
  }
  return value;
}

function encodeValue(kind, value) {
  if (kind === 'text') return Buffer.from(value);
  if (kind === 'bytes') return unbase64(value);
  if (kind !== 'any') return encode(kind, value);
  return encode('Any', { type: value['@type'], value: base64(encode(value['@type'], value)) });
}

export function encode(type, value) {
  const writer = new BinaryWriter();
  for (const [index, { name, kind, list }] of fieldsOf(type).entries()) {
    const field = value[name];
    if (!field || field === EMPTY[kind]) continue;
    for (const item of list ? field : [field]) {
      if (kind === 'int') writer.tag(index + 1, WireType.Varint).sint64(item);
      else writer.tag(index + 1, WireType.LengthDelimited).bytes(encodeValue(kind, item));
    }
  }
  return Buffer.from(writer.finish());
}

export function signBytesOf({ msg, fee, memo }, chainId, { number, sequence }) {
  const document = {
    account_number: `${number}`,
    chain_id: chainId,
    fee,
    memo,
    msgs: msg,
    sequence: `${sequence}`,
  };
  const sorted = (_key, value) =>
    value?.constructor === Object
      ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)))
      : value;
  const escapes = { '<': '003c', '>': '003e', '&': '0026', '\u2028': '2028', '\u2029': '2029' };
  return Buffer.from(
    JSON.stringify(document, sorted).replace(/[<>&\u2028\u2029]/g, (char) => `\\u${escapes[char]}`),
  );
}

export const addressFrom = (hash) => bech32.encode('g', bech32.toWords(hash.subarray(0, 20)));

export const isAddress = (text) => text.length === 40 && bech32.decodeUnsafe(text)?.prefix === 'g';

export function addressOfKey(key) {
  const hash = sha256(unbase64(key.value));
  return addressFrom(key['@type'] === ED25519 ? hash : ripemd160(hash));
}

export const keyOfGpub = (gpub) => decodeValue('any', bech32.fromWords(bech32.decode(gpub, false).words));

// A node checks a transaction again at every block that it waits for.
const verified = new Set();

export function verifies(key, signature, signBytes) {
  const claim = JSON.stringify([key, signature, base64(sha256(signBytes))]);
  if (verified.has(claim)) return true;
  const curve = key['@type'] === ED25519 ? ed25519 : secp256k1;
  const bytes = unbase64(signature);
  const holds = bytes.length === 64 && curve.verify(bytes, signBytes, unbase64(key.value));
  if (holds) verified.add(claim);
  return holds;
}

/** A secp256k1 key, from 32 secret bytes. */
export function keyPair(secret) {
  const publicKey = { '@type': '/tm.PubKeySecp256k1', value: base64(secp256k1.getPublicKey(secret)) };
  return {
    publicKey,
    address: addressOfKey(publicKey),
    sign: (bytes) => base64(secp256k1.sign(bytes, secret)),
  };
}

/** The same signed transaction under another hash. */
export function twinOf(bytes) {
  const tx = decode('Tx', bytes);
  const [signature] = tx.signatures;
  // The chain already has a session's key, so that can be left out.
  if (signature.session_addr) signature.pub_key = null;
  else signature.session_addr = ZERO_ADDRESS;
  return encode('Tx', tx);
}
