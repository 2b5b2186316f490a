import { WaybillError } from '../core/errors.js';
import { LIMITS } from '../core/limits.js';
import { parseMasterKey } from '../custody/master-key.js';
import { readTextIfPresent } from '../util/files.js';
import { type Env, invalidConfig } from './invalid.js';
import { pathIn } from './places.js';

const KEY_VARIABLES = ['WAYBILL_MASTER_KEY', 'CRYPTO_MCP_MASTER_KEY', 'WAYBILL_MASTER_KEY_FILE'] as const;

/** The path is not echoed, in case it is the key itself under the wrong name. */
export function readKeyFile(path: string, source: string): Uint8Array {
  const text = readTextIfPresent(path, {
    bytes: LIMITS.secretBytes,
    tooLong: () =>
      new WaybillError('master_key_invalid', {
        message: `${source} names a file of more than ${LIMITS.secretBytes} bytes.`,
        hint: 'Name a file that holds the key alone, in base64 or hex.',
      }),
  });
  if (text !== undefined) return parseMasterKey(text, `The content of ${source}`);
  throw new WaybillError('master_key_missing', {
    message: `${source} names a file that does not exist.`,
    hint: 'Correct the path.',
  });
}

export function givenMasterKey(env: Env): Uint8Array | undefined {
  const [first, ...others] = KEY_VARIABLES.flatMap((name) => {
    const value = env[name];
    if (value === undefined) return [];
    return name.endsWith('_FILE') ? readKeyFile(pathIn(env, name) ?? '', name) : parseMasterKey(value, name);
  });
  if (first && others.some((key) => Buffer.compare(key, first) !== 0)) {
    throw invalidConfig('Two different master keys are set.', `Set only one of ${KEY_VARIABLES.join(', ')}.`);
  }
  return first;
}

/** A key given in code overrides all of the variables. */
export function withMasterKey(env: Env, key: string | Uint8Array | undefined): Env {
  if (key === undefined) return env;
  const others = Object.fromEntries(KEY_VARIABLES.map((name) => [name, undefined]));
  const text = typeof key === 'string' ? key : Buffer.from(key).toString('hex');
  return { ...env, ...others, WAYBILL_MASTER_KEY: text };
}
