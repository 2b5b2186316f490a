import { cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { makeHome } from '../home.js';
import { readLines } from './journal-file.js';

const folder = fileURLToPath(new URL('../../fixtures/format-1', import.meta.url));
const journalFile = join(folder, 'home/journal.jsonl');
const lines = readLines(journalFile);
const entries = lines.map((line) => JSON.parse(line));

export const FIXTURE = {
  journalFile,
  lines,
  entries,
  backupFile: join(folder, 'home.backup'),
  masterKey: readFileSync(join(folder, 'master.key'), 'utf8').trim(),
  recoveryCode: readFileSync(join(folder, 'recovery-code.txt'), 'utf8').trim(),
  publicKey: entries[0].event.publicKey,
  accounts: entries.flatMap(({ event }) => event.account ?? []),
  /** Each request's state by its idempotency key, oldest first. */
  states: {
    paid: 'confirmed',
    approved: 'confirmed',
    rejected: 'rejected',
    denied: 'failed',
    withdrawn: 'cancelled',
    cancelled: 'cancelled',
    reverted: 'failed',
    replaced: 'replaced',
    '@by-hand': 'confirmed',
    expired: 'expired',
    pending: 'broadcast',
  },
  /** The line of a request's first event of a type. */
  entry(key, type = 'Simulated') {
    const { request } = entries.find(({ event }) => event.intent?.idempotencyKey === key);
    return entries.find((entry) => entry.request === request && entry.event.type === type);
  },
};

/** A copy of the fixture's home. Its nodes are gone, so the copy has no chain configured. */
export function fixtureHome(env = {}) {
  const home = makeHome({ env: { WAYBILL_MASTER_KEY: FIXTURE.masterKey, ...env } });
  cpSync(join(folder, 'home'), home.path, { recursive: true });
  home.configure('');
  return home;
}

/** Another machine: no home, no vault and no master key. */
export const bareMachine = () => makeHome({ env: { WAYBILL_MASTER_KEY: undefined } });
