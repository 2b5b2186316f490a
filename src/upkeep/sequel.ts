import { systemClock } from '../core/clock.js';
import type { Vault } from '../custody/vault.js';
import type { Scan } from '../engine/audit/scan.js';
import { restoreOperators } from '../engine/ledger/binding.js';
import { Draft, type Tx } from '../engine/ledger/draft.js';
import type { Actor } from '../journal/line.js';

/** Lines that continue a journal which has been read to its end, for a file that is not yet in its place. */
export function sequel(scan: Scan, vault: Vault, actor: Actor, write: (tx: Tx) => void): Uint8Array[] {
  const signer = vault.journalSigner();
  const draft = new Draft(scan.replayer, signer);
  const ignore = () => undefined;
  const tx = draft.begin(actor, systemClock.now(), ignore, ignore);
  if (tx.state.head.seq === 0) tx.act({ type: 'JournalOpened', publicKey: signer.publicKey });
  restoreOperators(tx, vault);
  write(tx);
  return draft.lines;
}
