import { statSync } from 'node:fs';
import { join } from 'node:path';
import { parse, TomlError } from 'smol-toml';
import { WaybillError } from '../../core/errors.js';
import { readTextIfPresent } from '../../core/files.js';
import { LIMITS } from '../../core/limits.js';
import { describeIssue } from '../../core/validation.js';
import { invalidConfig } from '../invalid.js';
import { assertAllowedChainId } from './chain-ids.js';
import { parseGoDuration } from './duration.js';
import { type Entry, ProfilesFile } from './fields.js';
import type { Profile, ProfileSource } from './profile.js';

export const globalProfilesFile = (userHome: string): string =>
  join(userHome, '.config', 'gnomcp', 'profiles.toml');

/** Undefined if there is no such file. A cloned project may link the name to a device, whose reading never ends. */
export function readProfilesText(path: string): string | undefined {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (stats && (!stats.isFile() || stats.size > LIMITS.configBytes))
    throw invalidConfig(`${path} is not a file of at most ${LIMITS.configBytes} bytes.`);
  return readTextIfPresent(path);
}

export function parseTables(text: string, path: string) {
  try {
    return parse(text);
  } catch (error) {
    // The parser's message quotes the file, whose URLs may hold keys.
    const where = error instanceof TomlError ? ` at line ${error.line}, column ${error.column}` : '';
    throw invalidConfig(
      `${path} is not valid TOML${where}.`,
      'Check the quotes there, and that it is saved as UTF-8.',
    );
  }
}

const profileOf = (name: string, entry: Entry, source: ProfileSource): Profile => ({
  name,
  source,
  chainId: entry['chain-id'],
  rpcUrl: entry['rpc-url'],
  masterAddress: entry['master-address'],
  indexerUrl: entry['tx-indexer-url'],
  faucetUrl: entry['faucet-url'],
  faucetServiceUrl: entry['faucet-service-url'],
  gnowebUrl: entry['gnoweb-url'],
  defaultSpendLimit: entry['default-spend-limit'],
  defaultExpiresInMs: parseGoDuration(entry['default-expires-in'] ?? ''),
  bypassHardLimits: entry['bypass-hard-limits'],
  sunset: entry.sunset,
});

export function parseProfiles(
  text: string,
  path: string,
  source: ProfileSource,
  testnets: readonly string[],
): Profile[] {
  const file = ProfilesFile.safeParse(parseTables(text, path));
  if (!file.success) {
    throw invalidConfig(
      `In ${path}, ${describeIssue(file.error)}.`,
      'Correct the profile. docs/gno.md lists its fields; each needs rpc-url and chain-id.',
    );
  }
  return Object.entries(file.data).map(([name, entry]) => {
    try {
      assertAllowedChainId(entry['chain-id'], testnets);
    } catch (error) {
      if (!(error instanceof WaybillError)) throw error;
      throw error.with({
        message: `Profile "${name}" in ${path} cannot be used. ${error.message}`,
        profile: name,
      });
    }
    return profileOf(name, entry, source);
  });
}
