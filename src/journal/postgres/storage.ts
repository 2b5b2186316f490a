import type { Position, Snapshot, Storage, StoredLine } from '../../core/store.js';
import { inTurn } from '../../util/in-turn.js';
import { atMost } from '../../util/timers.js';
import { damaged } from '../line.js';
import { noJournal } from '../refusals.js';
import { type Connection, literal } from './connection.js';
import { PostgresLeases } from './leases.js';
import { CHANNEL } from './schema.js';
import { PostgresStore } from './store.js';

// A session can die in silence, and its notifications with it, so a follower also polls this often.
const POLL_MS = 5000;

const upsert = (name: string, content: string) =>
  `INSERT INTO waybill.documents VALUES (${literal(name)}, ${literal(content)})
    ON CONFLICT (name) DO UPDATE SET content = excluded.content`;

/** A journal in PostgreSQL, with its vault and all else that its hosts share. */
export class PostgresStorage extends PostgresStore implements Storage {
  readonly leases = new PostgresLeases(this.database);
  /** A load that overtook a save, or fell behind one, would leave the process with an older vault. */
  readonly #inOrder = inTurn();

  readonly vault = {
    name: this.name,
    load: () => this.#inOrder(() => this.#load('vault')),
    save: async (text: string) => {
      const { hold } = this;
      await this.#inOrder(() => hold.commit(upsert('vault', text)));
    },
  };

  readonly cursorOf: Storage['cursorOf'] = (receiver) => ({
    name: `The row "${receiver}" of waybill.documents in ${this.name}`,
    load: () => this.#load(receiver),
    save: (text: string) =>
      this.reader.run(async (connection) => {
        await this.ensureSchema(connection);
        await connection.query(upsert(receiver, text));
      }),
  });

  async hasJournal(): Promise<boolean> {
    return (await this.#end()) > 0;
  }

  async withSnapshot<T>(work: (snapshot: Snapshot) => Promise<T>): Promise<T> {
    const end = await this.#end();
    if (end === 0) throw noJournal(this.name);
    return work({
      end,
      tornBytes: 0,
      lines: () => this.read(0, end),
      later: (stop) => this.#follow(end, stop),
    });
  }

  async generation(): Promise<string | undefined> {
    return (await this.status())?.generation;
  }

  nameAside(tag: string): string {
    return tag;
  }

  #load(name: string): Promise<string | undefined> {
    const query = {
      name: 'document',
      text: 'SELECT content FROM waybill.documents WHERE name = $1',
      values: [name],
    };
    return this.reader.run(async (connection) =>
      (await this.hasSchema(connection))
        ? (await connection.query<{ content: string }>(query))[0]?.content
        : undefined,
    );
  }

  async #end(): Promise<Position> {
    const status = await this.status();
    if (!status) return 0;
    this.assertAtHome(status.move);
    if (status.lost) throw damaged(status.lost);
    this.lineage.saw(status);
    return status.end;
  }

  async *#follow(from: Position, stop: AbortSignal): AsyncGenerator<StoredLine[]> {
    const link = this.database.link();
    let listening: Connection | undefined;
    let wake: () => void = () => undefined;
    try {
      for (let position = from; !stop.aborted; ) {
        // Both come before the read, so that a line appended between the read and the wait is not missed.
        const woken = new Promise<void>((resolve) => {
          wake = resolve;
        });
        await link.run(async (connection) => {
          if (connection !== listening) await connection.listen(CHANNEL, () => wake());
          listening = connection;
        });
        const end = await this.#end();
        yield* this.read(position, end);
        position = end;
        await atMost(this.database.options.clock, POLL_MS, woken, stop);
      }
    } finally {
      await link.close();
    }
  }
}
