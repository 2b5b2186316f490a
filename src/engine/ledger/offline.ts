import type { Vault } from '../../custody/vault.js';
import type { Actor } from '../../journal/line.js';
import { systemClock } from '../../util/timers.js';
import type { Scan } from '../audit/scan.js';
import { type Commit, Draft } from './commit.js';
import { restoreOperators } from './vault-link.js';

/** Lines that continue a journal which has been read to its end, for a file that is not yet in its place. */
export function offlineLines(
  scan: Scan,
  vault: Vault,
  actor: Actor,
  write: (commit: Commit) => void,
): Uint8Array[] {
  const signer = vault.journalSigner();
  const draft = new Draft(scan.replayer, signer);
  const ignore = () => undefined;
  const commit = draft.begin(actor, systemClock.now(), ignore, ignore);
  if (commit.state.head.seq === 0) commit.act({ type: 'JournalOpened', publicKey: signer.publicKey });
  restoreOperators(commit, vault);
  write(commit);
  return draft.lines;
}
