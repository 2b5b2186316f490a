import assert from 'node:assert/strict';
import { WaybillError } from '../../../src/core/errors.js';
import { Spell } from './time.js';

const LOCK_TIMEOUT_MS = 10_000;
const LEASE_STALE_MS = 4000;

export const DISK_FAULTS = ['full', 'sync_fails', 'sync_fails_and_lines_stay', 'slow'];

const ioError = (code, syscall) => Object.assign(new Error(`${code}: ${syscall}`), { code, syscall });

/** The home that the processes share. A position is a count of lines, as a store never shows a torn one. */
export class Disk {
  /** All that is written. Those from `durable` on are only in the kernel's cache. */
  lines = [];
  durable = 0;
  vault;
  fault;
  #world;
  #lockHolder;
  #leases = new Map();

  constructor(world) {
    this.#world = world;
    this.fault = new Spell(world.time);
  }

  /** Any number of the unsynced lines may have reached the platter. */
  losePower() {
    const kept = this.durable + this.#world.random.below(this.lines.length - this.durable + 1);
    if (kept < this.lines.length) this.#world.saw('lost unsynced lines');
    this.lines.length = kept;
    this.#sync();
  }

  /** The audit has yet to see the lines from `known` on. */
  putBack(lines, vault, known = lines.length) {
    Object.assign(this, { lines: [...lines], durable: known, vault });
    this.#sync();
  }

  journalStore(process) {
    return {
      endsAt: async (position) => {
        await process.reach();
        return position === this.lines.length;
      },
      read: (from, to) => this.batches(from, to),
      withLock: async (work) => {
        await this.#lock(process);
        try {
          await process.reach('locked');
          if (this.durable < this.lines.length) {
            if (this.#fails('sync_fails')) throw ioError('EIO', 'fdatasync');
            this.#sync();
          }
          return await work({
            end: this.lines.length,
            damage: undefined,
            now: process.clock.now,
            append: (lines, expectedEnd) => this.#append(process, lines, expectedEnd),
          });
        } finally {
          if (this.#lockHolder === process) this.#lockHolder = undefined;
        }
      },
      markDamaged: async ({ line, reason }) =>
        this.#world.check(() => assert.fail(`A process found that line ${line} ${reason}`)),
      close: async () => {},
    };
  }

  async *batches(from = 0, to = this.durable) {
    yield this.lines.slice(from, to).map((bytes, index) => ({ bytes, end: from + index + 1 }));
  }

  vaultStore(process) {
    return {
      load: async () => {
        await process.reach();
        return this.vault;
      },
      save: async (text) => {
        await process.reach('writing');
        if (this.#fails('full')) throw ioError('ENOSPC', 'write');
        this.vault = text;
      },
    };
  }

  /** A lease outlives its holder's death or pause for a few seconds. */
  leases(process) {
    const { time } = this.#world;
    return {
      acquire: async (name) => {
        await process.reach();
        const { holder = process, renewedAt } = this.#leases.get(name) ?? {};
        if (holder !== process && time.elapsed - renewedAt < LEASE_STALE_MS) return false;
        if (holder !== process && !holder.dead && !holder.paused) return false;
        this.#leases.set(name, { holder: process, renewedAt: time.elapsed });
        return true;
      },
      release: async (name) => {
        await process.reach();
        if (this.#leases.get(name)?.holder === process) this.#leases.delete(name);
      },
    };
  }

  #fails(prefix) {
    return this.fault.value?.startsWith(prefix) && this.#world.random.chance(60);
  }

  /** The kernel frees the lock of a dead process, and not that of a paused one. */
  async #lock(process) {
    const { clock } = process;
    const deadline = clock.elapsed() + LOCK_TIMEOUT_MS;
    await process.reach();
    for (let ms = 1; process.dead || (this.#lockHolder && !this.#lockHolder.dead); ms *= 2) {
      if (clock.elapsed() >= deadline)
        throw new WaybillError('lock_timeout', { message: 'The lock is held.', hint: 'Repeat the call.' });
      await clock.sleep(Math.min(ms, 250));
    }
    this.#lockHolder = process;
  }

  async #append(process, lines, expectedEnd) {
    const { random, check, audit } = this.#world;
    check(() => audit.appending(process, lines));
    await process.reach('writing');
    check(() => {
      assert(this.#lockHolder === process, 'A process appended without the lock');
      assert.equal(expectedEnd, this.lines.length, 'A process appended without reading what others had');
    });
    if (this.#fails('full')) throw ioError('ENOSPC', 'write');
    this.lines.push(...lines);
    await process.reach('written');
    await process.clock.sleep(1 + random.below(this.fault.value === 'slow' ? 2000 : 30));
    if (this.#fails('sync_fails')) {
      const stay = this.fault.value === 'sync_fails' ? 0 : random.below(lines.length + 1);
      this.lines.length = expectedEnd + stay;
      throw ioError('EIO', 'fdatasync');
    }
    this.#sync();
    await process.reach('synced');
    return expectedEnd + lines.length;
  }

  #sync() {
    const { check, audit } = this.#world;
    for (const line of this.lines.slice(this.durable)) check(() => audit.durable(line));
    this.durable = this.lines.length;
  }
}
