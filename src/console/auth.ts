import { randomBytes } from 'node:crypto';
import * as z from 'zod';
import { ageMs, type Moment, moment } from '../core/clock.js';
import { sha256 } from '../core/digest.js';
import { hasCode, invalidArgument, WaybillError } from '../core/errors.js';
import type { OperatorSignature } from '../core/intent.js';
import { type Operator, openOperator, wrongPasskey } from '../custody/operator-keys.js';
import { type Engine, isOperator, sealedKeyOf } from '../engine/index.js';
import { inTurn } from '../util/in-turn.js';
import { Assertion, operatorOf, SignInChallenges } from './passkeys.js';

const SESSION_MS = 12 * 60 * 60_000;
/** For each operator apart, so that one cannot sign out another. */
const MOST_SESSIONS = 8;
const FREE_GUESSES = 5;
const FIRST_PAUSE_MS = 5000;
const LONGEST_PAUSE_MS = 5 * 60_000;
const MOST_QUEUED = 4;

function tooMany(waitMs: number): WaybillError {
  const retryAfterSeconds = Math.ceil(waitMs / 1000);
  return new WaybillError('too_many_guesses', {
    message: `Too many passphrases have been tried. Wait ${retryAfterSeconds} s.`,
    hint: 'If they were not yours, somebody is guessing. Passkeys and the CLI still work.',
    retryAfterSeconds,
  });
}

/** Checks one passphrase at a time, since each takes 128 MiB, and backs off exponentially after several wrong ones. */
class Guesses {
  /** For each operator apart, so that one's right passphrase does not reset the guessing at another's. */
  readonly #wrong = new Map<string, { count: number; pausedUntil: number }>();
  #queued = 0;
  readonly #inOrder = inTurn();

  constructor(private readonly engine: Engine) {}

  async try(name: string | undefined, passphrase: string): Promise<Operator> {
    if (this.#queued >= MOST_QUEUED) throw tooMany(1000);
    this.#queued++;
    return this.#inOrder(() => this.#judge(name, passphrase).finally(() => this.#queued--));
  }

  async #judge(name: string | undefined, passphrase: string): Promise<Operator> {
    const { clock } = this.engine;
    const key = await sealedKeyOf(this.engine, name).catch((error: unknown) => {
      // Anybody may be asking, so they are not given the list of operators.
      throw hasCode(error, 'operator_not_found') && error.hint.startsWith('Name one')
        ? error.with({ hint: 'Give your name as an operator.' })
        : error;
    });
    const { count = 0, pausedUntil = 0 } = this.#wrong.get(key.name) ?? {};
    if (pausedUntil > clock.elapsed()) throw tooMany(pausedUntil - clock.elapsed());
    const operator = await openOperator(key, passphrase).catch((error: unknown) => {
      const pauseMs =
        count + 1 < FREE_GUESSES
          ? 0
          : Math.min(FIRST_PAUSE_MS * 2 ** (count + 1 - FREE_GUESSES), LONGEST_PAUSE_MS);
      this.#wrong.set(key.name, { count: count + 1, pausedUntil: clock.elapsed() + pauseMs });
      throw error;
    });
    this.#wrong.delete(key.name);
    return operator;
  }
}

const Passphrase = z.string().min(1).max(1024);

/** One of the two ways in which an operator signs. */
export const Proof = z.strictObject({ passphrase: Passphrase.optional(), passkey: Assertion.optional() });
export type Proof = z.infer<typeof Proof>;

export const SignIn = Proof.extend({
  operator: z.string().max(64).optional(),
  ticket: z.string().max(128).optional(),
});

/** A signed-in tab. It holds no key: whatever needs a signature asks for the passphrase or a passkey again. */
export interface OperatorSession extends Omit<OperatorSignature, 'signature'> {
  id: string;
  began: Moment;
}

function signInRequired(message: string): WaybillError {
  return new WaybillError('sign_in_required', {
    message,
    hint: "Sign in with an operator's passphrase or passkey. A connect token does not open the console.",
  });
}

/** Who may use the console. */
export class ConsoleAuth {
  readonly #sessions = new Map<string, OperatorSession>();
  // Counted apart, so that a stranger's failed sign-ins cannot lock out an operator who is already signed in.
  readonly #signInGuesses: Guesses;
  readonly #unlockGuesses: Guesses;

  readonly challenges: SignInChallenges;

  constructor(private readonly engine: Engine) {
    this.challenges = new SignInChallenges(engine);
    this.#signInGuesses = new Guesses(engine);
    this.#unlockGuesses = new Guesses(engine);
  }

  async signIn({
    operator: name,
    passphrase,
    passkey: assertion,
    ticket = '',
  }: z.infer<typeof SignIn>): Promise<{ session: string }> {
    const {
      name: operator,
      publicKey,
      passkey,
    } = await (assertion
      ? this.challenges.redeem(ticket, assertion)
      : this.#open(this.#signInGuesses, name, passphrase));
    const secret = randomBytes(32).toString('base64url');
    const id = sha256(secret);
    this.#sessions.set(id, { id, operator, publicKey, passkey, began: moment(this.engine.clock) });
    const theirs = [...this.#sessions.values()].filter((session) => session.operator === operator);
    for (const oldest of theirs.slice(0, -MOST_SESSIONS)) this.signOut(oldest);
    return { session: secret };
  }

  /** Removing an operator or the passkey that was used, or replacing their key, ends the session. */
  async admit(secret: string | undefined): Promise<OperatorSession> {
    const { engine } = this;
    if (secret === undefined)
      throw signInRequired('The console is for operators, and this tab is not signed in.');
    const session = this.#sessions.get(sha256(secret));
    if (!session)
      throw signInRequired(
        'The server does not know this session. It has been restarted, or you have since signed in on many other tabs.',
      );
    if (ageMs(engine.clock, session.began) >= SESSION_MS)
      throw signInRequired('You were signed out, since a session lasts 12 hours.');
    if (await engine.read((state) => isOperator(state, session))) return session;
    throw signInRequired('You were signed out, since your key or passkey has been removed or replaced.');
  }

  signOut({ id }: OperatorSession): void {
    this.#sessions.delete(id);
  }

  async unlock({ operator: name }: OperatorSession, { passphrase, passkey }: Proof): Promise<Operator> {
    if (!passkey) return this.#open(this.#unlockGuesses, name, passphrase);
    const operator = await operatorOf(this.engine, passkey);
    if (operator.name !== name) throw wrongPasskey();
    return operator;
  }

  #open(guesses: Guesses, name: string | undefined, passphrase: string | undefined): Promise<Operator> {
    if (passphrase === undefined) throw invalidArgument('It needs a passphrase or a passkey.');
    return guesses.try(name, passphrase);
  }
}
