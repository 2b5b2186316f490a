import type { Engine } from '../engine/engine.js';
import type { Actor } from '../journal/line.js';

/** The new key is already on disk, and the vault changes in one rename, so after a kill one of the two keys opens it. */
export function rotateMasterKey(engine: Engine, actor: Actor, key: Uint8Array): Promise<void> {
  return engine.ledger.commit(actor, async (tx) => {
    await engine.vault.setMasterKey(key);
    tx.act({ type: 'MasterKeyRotated' });
  });
}
