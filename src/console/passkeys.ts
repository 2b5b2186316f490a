import { createHmac, randomBytes } from 'node:crypto';
import * as z from 'zod';
import { isAuthentic } from '../core/approval.js';
import { Base64url, challengeOf } from '../core/passkey.js';
import { type Operator, passkeysIn, wrongPasskey } from '../custody/operator-keys.js';
import type { Engine } from '../engine/index.js';

const SIGN_IN_MS = 5 * 60_000;

/** What a browser gives back from a passkey. */
export const Assertion = z.strictObject({
  id: Base64url,
  authenticatorData: Base64url,
  clientDataJSON: Base64url,
  signature: Base64url.min(16).max(1024),
});
export type Assertion = z.infer<typeof Assertion>;

/** The operator whose passkey that is, able to sign only what it has signed. Whoever takes the signature checks it. */
export async function operatorOf(engine: Engine, { signature, ...signed }: Assertion): Promise<Operator> {
  const [passkey, operators] = await engine.read(
    (state) => [state.passkeys.get(signed.id), new Map(state.operators)] as const,
  );
  const publicKey = passkey && operators.get(passkey.operator);
  if (!passkey || !publicKey) throw wrongPasskey();
  await engine.vault.load();
  if (!passkeysIn(engine.vault).get(passkey.id)) throw wrongPasskey();
  return {
    name: passkey.operator,
    publicKey,
    passkey: { ...signed, publicKey: passkey.publicKey, origin: passkey.origin },
    sign: () => Buffer.from(signature, 'base64url').toString('hex'),
  };
}

/** Challenges for signing in. None is stored until it is used, so strangers who ask for many push out nobody's. */
export class SignInChallenges {
  readonly #key = randomBytes(32);
  /** When each that has been used would have lapsed. */
  readonly #used = new Map<string, number>();

  constructor(private readonly engine: Engine) {}

  async issue(): Promise<{ ticket: string; challenge: string }> {
    const ticket = `${Math.floor(this.engine.clock.elapsed()) + SIGN_IN_MS}.${randomBytes(16).toString('hex')}`;
    const journal = await this.engine.read(({ publicKey }) => publicKey);
    return { ticket, challenge: challengeOf(journal, this.#digestOf(ticket)) };
  }

  async redeem(ticket: string, assertion: Assertion): Promise<Operator> {
    const operator = await operatorOf(this.engine, assertion);
    const journal = await this.engine.read(({ publicKey }) => publicKey);
    const [now, lapsesAt] = [this.engine.clock.elapsed(), Number.parseInt(ticket, 10)];
    for (const [used, until] of this.#used) if (until < now) this.#used.delete(used);
    const isFresh = now <= lapsesAt && lapsesAt <= now + SIGN_IN_MS && !this.#used.has(ticket);
    const { name, publicKey, passkey, sign } = operator;
    if (
      !isFresh ||
      !isAuthentic(
        { operator: name, publicKey, passkey, signature: sign('') },
        this.#digestOf(ticket),
        journal,
      )
    )
      throw wrongPasskey();
    this.#used.set(ticket, lapsesAt);
    return operator;
  }

  /** No request or act has such a digest, and no other process can work it out. */
  #digestOf(ticket: string): string {
    return `sign-in:${createHmac('sha256', this.#key).update(ticket).digest('hex')}`;
  }
}
