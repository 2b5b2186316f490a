import { randomBytes } from 'node:crypto';
import { ageMs, type Clock, type Moment, moment } from '../core/clock.js';
import { sha256 } from '../core/digest.js';
import { hasCode, WaybillError } from '../core/errors.js';
import { inTurn } from '../core/in-turn.js';
import { type Operator, openOperator } from '../custody/operator-keys.js';
import { sealedKeyOf } from '../engine/control/operators.js';
import type { Engine } from '../engine/engine.js';
import { isOperator } from '../engine/replay/authority.js';

const SESSION_MS = 12 * 60 * 60_000;
const MOST_SESSIONS = 32;
const FREE_GUESSES = 5;
const FIRST_PAUSE_MS = 5000;
const LONGEST_PAUSE_MS = 5 * 60_000;
const MOST_QUEUED = 4;

function tooMany(waitMs: number): WaybillError {
  const retryAfterSeconds = Math.ceil(waitMs / 1000);
  return new WaybillError('too_many_guesses', {
    message: `Too many passphrases have been tried. Wait ${retryAfterSeconds} s.`,
    hint: 'If they were not yours, something on this machine is guessing. The CLI still works.',
    retryAfterSeconds,
  });
}

/** One guess at a time, since each takes 128 MiB, and ever longer pauses once several were wrong. */
class Guesses {
  #wrong = 0;
  #pausedUntil = 0;
  #queued = 0;
  readonly #inOrder = inTurn();

  constructor(readonly clock: Clock) {}

  async try<T>(guess: () => Promise<T>): Promise<T> {
    if (this.#queued >= MOST_QUEUED) throw tooMany(1000);
    this.#queued++;
    return this.#inOrder(() => this.#judge(guess).finally(() => this.#queued--));
  }

  async #judge<T>(guess: () => Promise<T>): Promise<T> {
    const waitMs = this.#pausedUntil - this.clock.elapsed();
    if (waitMs > 0) throw tooMany(waitMs);
    try {
      const opened = await guess();
      this.#wrong = 0;
      return opened;
    } catch (error) {
      if (hasCode(error, 'wrong_passphrase') && ++this.#wrong >= FREE_GUESSES) {
        const pauseMs = FIRST_PAUSE_MS * 2 ** (this.#wrong - FREE_GUESSES);
        this.#pausedUntil = this.clock.elapsed() + Math.min(pauseMs, LONGEST_PAUSE_MS);
      }
      throw error;
    }
  }
}

/** A signed-in tab. It holds no key: whatever needs a signature asks for the passphrase again. */
export interface Visit {
  id: string;
  operator: string;
  publicKey: string;
  began: Moment;
}

/** Who may use the console. */
export class Door {
  readonly #engine: Engine;
  readonly #visits = new Map<string, Visit>();
  // Apart, so that a stranger who guesses at the door cannot stop an operator who is inside.
  readonly #outside: Guesses;
  readonly #inside: Guesses;

  constructor(engine: Engine) {
    this.#engine = engine;
    this.#outside = new Guesses(engine.clock);
    this.#inside = new Guesses(engine.clock);
  }

  async signIn(name: string | undefined, passphrase: string): Promise<{ session: string }> {
    const { name: operator, publicKey } = await this.#open(this.#outside, name, passphrase);
    const session = randomBytes(32).toString('base64url');
    const id = sha256(session);
    this.#visits.set(id, { id, operator, publicKey, began: moment(this.#engine.clock) });
    for (const oldest of [...this.#visits.keys()].slice(0, -MOST_SESSIONS)) this.#visits.delete(oldest);
    return { session };
  }

  /** Removing an operator, or replacing their key, ends their visits. */
  async admit(session: string | undefined): Promise<Visit> {
    const { clock, ledger } = this.#engine;
    const visit = this.#visits.get(sha256(session ?? ''));
    const isFresh = visit && ageMs(clock, visit.began) < SESSION_MS;
    if (isFresh && (await ledger.read((state) => isOperator(state, visit)))) return visit;
    if (visit) this.signOut(visit);
    throw new WaybillError('sign_in_required', {
      message: 'The console is for operators, and this tab is not signed in.',
      hint: "Sign in with an operator's passphrase. A connect token does not open it.",
    });
  }

  signOut({ id }: Visit): void {
    this.#visits.delete(id);
  }

  unlock({ operator }: Visit, passphrase: string): Promise<Operator> {
    return this.#open(this.#inside, operator, passphrase);
  }

  #open(guesses: Guesses, name: string | undefined, passphrase: string): Promise<Operator> {
    return guesses.try(async () => openOperator(await sealedKeyOf(this.#engine, name), passphrase));
  }
}
