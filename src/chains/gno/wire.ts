import { BinaryReader, BinaryWriter, WireType } from '@bufbuild/protobuf/wire';
import { canonicalJson } from '../../core/digest.js';

export type PublicKey = { '@type': '/tm.PubKeySecp256k1' | '/tm.PubKeyEd25519'; value: string };

export type MemPackage = { name: string; path: string; files: { name: string; body: string }[] };

/** In amino's JSON, which is what is signed. `args` must be left out when it is empty. */
export type Message =
  | { '@type': '/bank.MsgSend'; from_address: string; to_address: string; amount: string }
  | {
      '@type': '/vm.m_call';
      caller: string;
      send: string;
      max_deposit: string;
      pkg_path: string;
      func: string;
      args?: string[];
    }
  | { '@type': '/vm.m_run'; caller: string; send: string; max_deposit: string; package: MemPackage }
  | { '@type': '/vm.m_addpkg'; creator: string; package: MemPackage; send: string; max_deposit: string };

export interface Body {
  msgs: Message[];
  fee: { gas_wanted: string; gas_fee: string };
  memo: string;
}

export interface Signature {
  publicKey: PublicKey | undefined;
  signature: Uint8Array;
  sessionAddress?: string;
}

type Field = string | bigint | Uint8Array | (string | Uint8Array)[] | undefined;

/** Amino's binary form is proto3: fields numbered from 1, and empty ones left out unless they are in a list. */
function encode(...fields: Field[]): Uint8Array {
  const writer = new BinaryWriter();
  for (const [index, field] of fields.entries()) {
    if (typeof field === 'bigint') {
      if (field !== 0n) writer.tag(index + 1, WireType.Varint).sint64(field);
      continue;
    }
    for (const item of Array.isArray(field) ? field : field?.length ? [field] : []) {
      writer.tag(index + 1, WireType.LengthDelimited).bytes(Buffer.from(item));
    }
  }
  return writer.finish();
}

const encodeFile = ({ name, body }: MemPackage['files'][number]) => encode(name, body);
const encodePackage = ({ name, path, files }: MemPackage) => encode(name, path, files.map(encodeFile));

function encodeFields(message: Message): Uint8Array {
  switch (message['@type']) {
    case '/bank.MsgSend':
      return encode(message.from_address, message.to_address, message.amount);
    case '/vm.m_call': {
      const { caller, send, max_deposit, pkg_path, func, args } = message;
      return encode(caller, send, max_deposit, pkg_path, func, args);
    }
    case '/vm.m_run':
      return encode(message.caller, message.send, message.max_deposit, encodePackage(message.package));
    case '/vm.m_addpkg':
      return encode(message.creator, encodePackage(message.package), message.send, message.max_deposit);
  }
}

export const encodeMessage = (message: Message): Uint8Array =>
  encode(message['@type'], encodeFields(message));

export const encodePublicKey = (key: PublicKey): Uint8Array =>
  encode(key['@type'], encode(Buffer.from(key.value, 'base64')));

export function encodeTransaction({ msgs, fee, memo }: Body, signer: Signature): Uint8Array {
  const { publicKey, signature, sessionAddress } = signer;
  const signed = encode(publicKey && encodePublicKey(publicKey), signature, sessionAddress);
  return encode(msgs.map(encodeMessage), encode(BigInt(fee.gas_wanted), fee.gas_fee), [signed], memo);
}

/** Go's JSON escapes five characters that RFC 8785 leaves alone. */
export function signBytes(
  body: Body,
  signer: { chain_id: string; account_number: string; sequence: string },
): Uint8Array {
  const escaped = (char: string) => `\\u${char.charCodeAt(0).toString(16).padStart(4, '0')}`;
  return Buffer.from(canonicalJson({ ...body, ...signer }).replace(/[<>&\u2028\u2029]/g, escaped));
}

/** One level of a binary message, by field number. Throws on bytes that are not one. */
export class Decoded {
  readonly #chunks = new Map<number, Uint8Array[]>();
  readonly #integers = new Map<number, bigint>();

  constructor(bytes: Uint8Array = new Uint8Array()) {
    const reader = new BinaryReader(bytes);
    while (reader.pos < reader.len) {
      const [number, type] = reader.tag();
      if (type === WireType.LengthDelimited) this.#chunks.set(number, [...this.all(number), reader.bytes()]);
      else if (type === WireType.Varint) this.#integers.set(number, BigInt(reader.sint64()));
      else reader.skip(type);
    }
  }

  all(number: number): Uint8Array[] {
    return this.#chunks.get(number) ?? [];
  }

  bytes(number: number): Uint8Array {
    return this.all(number)[0] ?? new Uint8Array();
  }

  text(number: number): string {
    return Buffer.from(this.bytes(number)).toString();
  }

  integer(number: number): bigint {
    return this.#integers.get(number) ?? 0n;
  }

  child(number: number): Decoded {
    return new Decoded(this.bytes(number));
  }

  children(number: number): Decoded[] {
    return this.all(number).map((bytes) => new Decoded(bytes));
  }
}
