import { createHash, createHmac, randomBytes, timingSafeEqual } from 'node:crypto';
import type { Socket } from 'node:net';

/**
 * Before a connect token is sent, the server shows that it knows the token's hash. The client posts a fresh
 * challenge with no token, and the server answers with one HMAC of it for each live token.
 */
interface ProofForm {
  challengeHeader: string;
  answerHeader: string;
  /** `ends` names the connection, as `endsOf` writes it. */
  prove(key: Uint8Array, challenge: Uint8Array, ends: string): string;
}

const hmac = (key: Uint8Array, ...parts: (string | Uint8Array)[]) =>
  parts.reduce((mac, part) => mac.update(part), createHmac('sha256', key)).digest('hex');

/** Citrate's. It leaves the connection out, so an impostor can fetch it from a real server on another port. */
export const CITRATE_PROOF: ProofForm = {
  challengeHeader: 'x-citrate-identity-challenge',
  answerHeader: 'x-citrate-identity',
  prove: (key, challenge) => hmac(key, 'citrate-node-mcp/identity/v1', challenge),
};

export const WAYBILL_PROOF: ProofForm = {
  challengeHeader: 'x-waybill-identity-challenge',
  answerHeader: 'x-waybill-identity',
  prove: (key, challenge, ends) => hmac(key, 'waybill/identity/1', challenge, ends),
};

/** The client's end and then the server's. No other open connection has both, so a proof cannot be passed on. */
export function endsOf(socket: Socket, side: 'client' | 'server'): string {
  const near = `${socket.localAddress}:${socket.localPort}`;
  const far = `${socket.remoteAddress}:${socket.remotePort}`;
  return side === 'client' ? `${near} ${far}` : `${far} ${near}`;
}

const keyOf = (token: string) => createHash('sha256').update(token).digest();

/** The header that carries a fresh challenge, and a check of the header that answers it. */
export function challengeFor(form: ProofForm, token: string) {
  const challenge = randomBytes(32);
  return {
    headers: { [form.challengeHeader]: challenge.toString('hex') },
    isAnswered(answer: string | string[] | null | undefined, ends = ''): boolean {
      const expected = Buffer.from(form.prove(keyOf(token), challenge, ends));
      return String(answer ?? '')
        .split(',')
        .map((entry) => Buffer.from(entry.trim().toLowerCase()))
        .some((entry) => entry.length === expected.length && timingSafeEqual(entry, expected));
    },
  };
}
