import { WaybillError } from '../../core/errors.js';
import type { Damage } from '../../core/store.js';
import type { Connection, Query } from './connection.js';
import { assertVersion, type Status } from './schema.js';

const LOST = 'was committed, and the database has since lost or changed it';

type Observation = Pick<Status, 'generation' | 'end' | 'lastHash'>;

/**
 * Remembers the last line that this process saw. A line's number alone does not show that the journal is still
 * the same one: a repair, or a failover to a standby that lagged, gives the number to another line.
 */
export class Lineage {
  #seen: Observation | undefined;

  constructor(readonly name: string) {}

  saw(observation: Observation): void {
    if (observation.end >= (this.#seen?.end ?? 0)) this.#seen = observation;
  }

  forget(): void {
    this.#seen = undefined;
  }

  /** `ask` gives a query for the status, about one line. `lost` is set if that line is no longer there. */
  async status(connection: Connection, ask: (line: number) => Query): Promise<Status & { lost?: Damage }> {
    const seen = this.#seen;
    const [status] = await connection.query<Status>(ask(seen?.end ?? 0));
    assertVersion(status?.version, this.name);
    if (!status || (seen && seen.generation !== status.generation)) {
      throw new WaybillError('journal_mismatch', {
        message: `The journal in ${this.name} was replaced while this process had it open.`,
        hint: 'Restart this process.',
      });
    }
    if (!seen || seen.lastHash === status.askedHash) return status;
    return {
      ...status,
      lost: { line: seen.end, reason: LOST, seen: { seq: seen.end, hash: seen.lastHash ?? '' } },
    };
  }
}
