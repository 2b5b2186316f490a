import { randomBytes } from 'node:crypto';
import { ageMs, type Clock, type Moment, moment } from '../core/clock.js';
import { sha256 } from '../core/digest.js';
import { hasCode, WaybillError } from '../core/errors.js';
import { type Operator, openOperator } from '../custody/operator-keys.js';
import { type Engine, isOperator, sealedKeyOf } from '../engine/index.js';
import { inTurn } from '../util/in-turn.js';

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

/** Checks one passphrase at a time, since each takes 128 MiB, and backs off exponentially after several wrong ones. */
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
export interface OperatorSession {
  id: string;
  operator: string;
  publicKey: string;
  began: Moment;
}

/** Who may use the console. */
export class ConsoleAuth {
  readonly #sessions = new Map<string, OperatorSession>();
  // Counted apart, so that a stranger's failed sign-ins cannot lock out an operator who is already signed in.
  readonly #signInGuesses: Guesses;
  readonly #unlockGuesses: Guesses;

  constructor(private readonly engine: Engine) {
    this.#signInGuesses = new Guesses(engine.clock);
    this.#unlockGuesses = new Guesses(engine.clock);
  }

  async signIn(name: string | undefined, passphrase: string): Promise<{ session: string }> {
    const { name: operator, publicKey } = await this.#open(this.#signInGuesses, name, passphrase);
    const secret = randomBytes(32).toString('base64url');
    const id = sha256(secret);
    this.#sessions.set(id, { id, operator, publicKey, began: moment(this.engine.clock) });
    for (const oldest of [...this.#sessions.keys()].slice(0, -MOST_SESSIONS)) this.#sessions.delete(oldest);
    return { session: secret };
  }

  /** Removing an operator, or replacing their key, ends their sessions. */
  async admit(secret: string | undefined): Promise<OperatorSession> {
    const { engine } = this;
    const session = this.#sessions.get(sha256(secret ?? ''));
    const isFresh = session && ageMs(engine.clock, session.began) < SESSION_MS;
    if (isFresh && (await engine.read((state) => isOperator(state, session)))) return session;
    if (session) this.signOut(session);
    throw new WaybillError('sign_in_required', {
      message: 'The console is for operators, and this tab is not signed in.',
      hint: "Sign in with an operator's passphrase. A connect token does not open it.",
    });
  }

  signOut({ id }: OperatorSession): void {
    this.#sessions.delete(id);
  }

  unlock({ operator }: OperatorSession, passphrase: string): Promise<Operator> {
    return this.#open(this.#unlockGuesses, operator, passphrase);
  }

  #open(guesses: Guesses, name: string | undefined, passphrase: string): Promise<Operator> {
    return guesses.try(async () => openOperator(await sealedKeyOf(this.engine, name), passphrase));
  }
}
