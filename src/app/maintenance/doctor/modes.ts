import { existsSync, readdirSync, statSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { quote } from 'shlex';
import type { Home } from '../../../config/home.js';
import { pathIn } from '../../../config/places.js';
import { type Finding, failed, ok, skipped, warning } from './finding.js';

const inside = (folder: string) =>
  existsSync(folder) ? readdirSync(folder).map((name) => join(folder, name)) : [];

const modeOf = (path: string) => statSync(path, { throwIfNoEntry: false })?.mode ?? 0;

export function checkModes({ env, places }: Home): Finding[] {
  if (process.platform === 'win32') return [skipped('file_modes', 'Windows has none.')];
  const { home, configFile, vaultFile, journalFile, keyFolder } = places;
  const keyFile = pathIn(env, 'WAYBILL_MASTER_KEY_FILE');
  const journalFiles = inside(dirname(journalFile)).filter((path) =>
    basename(path).startsWith(basename(journalFile)),
  );
  const isOpen = (path: string) => (modeOf(path) & 0o077) !== 0;
  const keys = [...inside(keyFolder), vaultFile, ...(keyFile && existsSync(keyFile) ? [keyFile] : [])];
  // A file that a person wrote is usually readable by all, which a private home makes harmless.
  const others = [home, ...(isOpen(home) ? [configFile] : []), keyFolder, ...journalFiles];
  const open = [...keys, ...others].filter(isOpen);
  if (open.length === 0) return [ok('file_modes', 'Only their owner can use the home and the keys.')];
  const isSevere = keys.some(isOpen) || open.some((path) => modeOf(path) & 0o002);
  const modes = open.map((path) => `${path} (${(modeOf(path) & 0o777).toString(8)})`);
  const message = `Other users have access to ${modes.join(', ')}.`;
  const hint = `chmod go= ${open.map(quote).join(' ')}`;
  return [(isSevere ? failed : warning)('file_modes', message, hint)];
}
