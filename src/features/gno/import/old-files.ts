import { readdirSync, statSync } from 'node:fs';
import { basename, join } from 'node:path';
import type { Env } from '../../../config/invalid.js';
import { pathIn } from '../../../config/places.js';
import { systemCode } from '../../../core/errors.js';

export interface OldFile {
  kind: 'key' | 'session';
  profile: string;
  /** A key's name, or a session's address. */
  name: string;
  path: string;
}

function namesIn(folder: string): string[] {
  try {
    return readdirSync(folder).sort();
  } catch (error) {
    if (['ENOENT', 'ENOTDIR'].includes(systemCode(error) ?? '')) return [];
    throw error;
  }
}

const isKeyFile = (path: string) =>
  path.endsWith('.key') && statSync(path, { throwIfNoEntry: false })?.isFile();

function filesIn(root: string, kind: OldFile['kind']): OldFile[] {
  return namesIn(root).flatMap((entry): OldFile[] => {
    const path = join(root, entry);
    // Early versions kept one key per profile, as `<profile>.key`.
    if (kind === 'key' && isKeyFile(path))
      return [{ kind, profile: basename(entry, '.key'), name: 'default', path }];
    return namesIn(path)
      .filter((file) => isKeyFile(join(path, file)))
      .map((file) => ({ kind, profile: entry, name: basename(file, '.key'), path: join(path, file) }));
  });
}

/** Lists gnomcp's key and session files without opening them. */
export function findOldFiles(places: { env: Env; userHome: string; sessionsPath?: string }): OldFile[] {
  const { env, userHome, sessionsPath } = places;
  const data = join(userHome, '.local', 'share', 'gnomcp');
  return [
    ...filesIn(pathIn(env, 'GNOMCP_AGENT_KEYS_PATH') ?? join(data, 'agent-keys'), 'key'),
    ...filesIn(sessionsPath ?? pathIn(env, 'GNOMCP_SESSIONS_PATH') ?? join(data, 'sessions'), 'session'),
  ];
}
