import { join } from 'node:path';
import { FileStorage } from '../../src/journal/file-storage.js';
import { MemoryStore } from '../../src/journal/memory-store.js';
import { systemClock as clock } from '../../src/util/timers.js';
import { tempFolder } from '../support/folders.js';
import { storeContract } from './contract.js';

// PostgreSQL's row is in test/postgres, since it needs a server.
storeContract([
  {
    name: 'file',
    isShared: true,
    create() {
      const path = join(tempFolder(), 'journal.jsonl');
      return ({ lockTimeoutMs }) =>
        new FileStorage(path, `${path}.vault`, { clock, lockTimeoutMs, report() {} });
    },
  },
  {
    name: 'memory',
    isShared: false,
    create() {
      const store = new MemoryStore(clock);
      return () => store;
    },
  },
]);
