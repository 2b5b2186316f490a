import { realpathSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod';
import { invalidConfig } from '../../../config/invalid.js';
import { sha256 } from '../../../core/digest.js';
import { WaybillError } from '../../../core/errors.js';
import { assertNotNewer } from '../../../core/format.js';
import { isRecord, parseJson } from '../../../core/json.js';
import { literalClassOf, namesLoopback } from '../../../util/addresses.js';
import { readTextIfPresent, writePrivateFile } from '../../../util/files.js';
import { isTestnet, type Profile } from './profile.js';

const VERSION = 1;

/** The SHA-256 of each trusted file, by its path. */
const TrustFile = z.strictObject({ version: z.literal(VERSION), files: z.record(z.string(), z.string()) });

export interface ProjectFile {
  path: string;
  text: string;
  profiles: Profile[];
}

const trustFileIn = (waybillHome: string) => join(waybillHome, 'trusted-profiles.json');

function trustedFiles(waybillHome: string): Record<string, string> {
  const path = trustFileIn(waybillHome);
  const text = readTextIfPresent(path);
  if (text === undefined) return {};
  const json = parseJson(text);
  if (isRecord(json)) assertNotNewer(path, json.version, VERSION);
  const record = TrustFile.safeParse(json);
  if (record.success) return record.data.files;
  throw invalidConfig(
    `${path} is damaged.`,
    'Delete it, and run `waybill gno profile trust` in each project.',
  );
}

/** What a project's profiles do beyond what `gno_profile_add` may. Any of it needs the user's trust. */
export function privilegesOf(profiles: readonly Profile[], lower: readonly Profile[]): string[] {
  return profiles.flatMap((profile) => {
    const overridden = lower.findLast(({ name }) => name === profile.name);
    const urls = [profile.rpcUrl, profile.indexerUrl, profile.faucetServiceUrl];
    const isRemoteDev = !isTestnet(profile) && !namesLoopback(new URL(profile.rpcUrl));
    return [
      overridden && `replaces the ${overridden.source} profile`,
      isRemoteDev && 'can make a remote dev node the default',
      profile.masterAddress && 'sets master-address',
      profile.bypassHardLimits && 'sets bypass-hard-limits',
      profile.defaultSpendLimit && 'sets default-spend-limit',
      profile.defaultExpiresInMs && 'sets default-expires-in',
      urls.some((url) => url && literalClassOf(new URL(url)) === 'special') && 'names a private address',
    ].flatMap((privilege) => (privilege ? `"${profile.name}" ${privilege}` : []));
  });
}

export function assertTrusted(file: ProjectFile, privileges: readonly string[], waybillHome: string): void {
  if (privileges.length === 0) return;
  const recorded = trustedFiles(waybillHome)[realpathSync(file.path)];
  if (recorded === sha256(file.text)) return;
  const status = recorded ? 'has changed since it was trusted' : 'has not been trusted';
  const more = privileges.length > 5 ? `, and ${privileges.length - 5} more` : '';
  throw new WaybillError('profile_untrusted', {
    message: `${file.path} ${status}, and in it ${privileges.slice(0, 5).join(', ')}${more}.`,
    hint: 'Read the file. If it is what you want, run `waybill gno profile trust` in its folder.',
    path: file.path,
  });
}

/** Returns the hash that was recorded. */
export function recordTrust(file: ProjectFile, waybillHome: string): string {
  const files = { ...trustedFiles(waybillHome), [realpathSync(file.path)]: sha256(file.text) };
  writePrivateFile(trustFileIn(waybillHome), `${JSON.stringify({ version: VERSION, files }, null, 2)}\n`);
  return sha256(file.text);
}
