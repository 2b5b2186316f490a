import { statSync } from 'node:fs';
import { join } from 'node:path';
import { invalidConfig } from '../../../config/invalid.js';
import { parseToml, readTomlText } from '../../../config/toml.js';
import { WaybillError } from '../../../core/errors.js';
import { describeIssue } from '../../../core/validation.js';
import { assertAllowedChainId } from './chain-ids.js';
import { parseGoDuration } from './duration.js';
import { type Entry, ProfilesFile } from './fields.js';
import type { Profile, ProfileSource } from './profile.js';

export const globalProfilesFile = (userHome: string): string =>
  join(userHome, '.config', 'gnomcp', 'profiles.toml');

/** Undefined if there is no such file. A cloned project may link the name to a pipe, whose opening would block. */
export function readProfilesText(path: string): string | undefined {
  if (statSync(path, { throwIfNoEntry: false })?.isFile() === false)
    throw invalidConfig(`${path} is not a file.`);
  return readTomlText(path);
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
  const file = ProfilesFile.safeParse(parseToml(text, path));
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
