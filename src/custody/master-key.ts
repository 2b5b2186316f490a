import { createHmac } from 'node:crypto';
import { isAbsolute, join, relative } from 'node:path';
import { WaybillError } from '../core/errors.js';
import { readTextIfPresent, writePrivateFile } from '../util/files.js';
import { randomKey } from './seal.js';

export function parseMasterKey(text: string, source: string): Uint8Array {
  const spelling = text.trim();
  if (/^(0x)?[0-9a-f]{64}$/i.test(spelling)) return Buffer.from(spelling.slice(-64), 'hex');
  if (/^[\w+/-]{43}=?$/.test(spelling)) return Buffer.from(spelling, 'base64');
  throw new WaybillError('master_key_invalid', {
    message: `${source} is not 32 bytes in base64 or hex.`,
    hint: 'A new key can be made with `openssl rand -base64 32`. An existing vault needs the key that it was made with.',
  });
}

/** Names a key without revealing it. */
export function masterKeyId(key: Uint8Array): string {
  return createHmac('sha256', key).update('waybill/master-key-id/1').digest('hex').slice(0, 32);
}

export interface MasterKeyOptions {
  given: Uint8Array | undefined;
  /** Where generated keys are kept. */
  keyFolder: string;
  home: string;
  report(message: string): void;
}

/** The key that the user gave or, failing that, one generated and kept outside the home. */
export class MasterKeys {
  readonly #options: MasterKeyOptions;

  constructor(options: MasterKeyOptions) {
    this.#options = options;
  }

  /** An existing vault never gets a new key. */
  existing(id: string): Uint8Array {
    if (this.#options.given) return this.#options.given;
    const text = readTextIfPresent(this.#file(id));
    if (text !== undefined) return parseMasterKey(text, this.#file(id));
    throw new WaybillError('master_key_missing', {
      message: `The vault needs its master key. None is set, and there is no key file at ${this.#file(id)}.`,
      hint: 'Set WAYBILL_MASTER_KEY or WAYBILL_MASTER_KEY_FILE to the key that the vault was made with.',
    });
  }

  forNewVault(): Uint8Array {
    return this.#options.given ?? this.generate().key;
  }

  /** The file is named after its key, so that the old and new files can both exist during a rotation. */
  generate(): { key: Uint8Array; file: string } {
    const { home, keyFolder, report } = this.#options;
    const way = relative(home, keyFolder);
    if (!way.startsWith('..') && !isAbsolute(way)) {
      throw new WaybillError('master_key_missing', {
        message: `No master key is set, and a generated one would lie inside the home, in ${keyFolder}.`,
        hint: 'Set WAYBILL_MASTER_KEY or WAYBILL_MASTER_KEY_FILE, or choose another WAYBILL_HOME.',
      });
    }
    const key = randomKey();
    const file = this.#file(masterKeyId(key));
    writePrivateFile(file, `${Buffer.from(key).toString('base64')}\n`);
    report(`Generated a master key in ${file}. Back it up: the vault cannot be opened without it.`);
    return { key, file };
  }

  #file(id: string): string {
    return join(this.#options.keyFolder, `${id}.key`);
  }
}
