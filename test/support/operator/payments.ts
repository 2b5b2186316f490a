import { randomBytes, randomUUID } from 'node:crypto';
import { appendFileSync } from 'node:fs';
import { intentDigest } from '../../../src/core/intent.js';
import { encodeLine, hashLine } from '../../../src/journal/line.js';
import { FIXTURE } from './fixture.js';
import { hashOf, journalSigner } from './journal-file.js';

const MODEL = ['Simulated', 'Approved', 'Signed', 'Broadcast', 'Finalized'].map((type) =>
  FIXTURE.entry('@by-hand', type),
);

/** The entries of a made-up payment of 0.0002 on the fixture's second chain, whose next nonce is 1. */
export function payment(nonce, idempotencyKey = `payment-${nonce}`) {
  const request = randomUUID();
  const entries = JSON.parse(
    JSON.stringify(MODEL)
      .replaceAll(MODEL[0].request, request)
      .replaceAll(MODEL[2].event.attempt.hash, `0x${randomBytes(32).toString('hex')}`)
      .replaceAll('"0.02"', '"0.0002"')
      .replaceAll('"20000000000000000"', '"200000000000000"'),
  );
  const [simulated, approved, signed] = entries.map(({ event }) => event);
  simulated.intent.idempotencyKey = idempotencyKey;
  simulated.digest = intentDigest(simulated.intent);
  approved.digest = simulated.digest;
  signed.nonce = nonce;
  return entries;
}

/** Continues a copy of the fixture with `count` settled payments. */
export async function addPayments(home, count) {
  const signer = await journalSigner(home);
  let [seq, prev] = [FIXTURE.lines.length, hashOf(FIXTURE.lines.at(-1))];
  for (let nonce = 1; nonce <= count; nonce++) {
    const lines = payment(nonce).map((entry) => {
      const line = encodeLine({ ...entry, seq: ++seq }, prev, signer);
      prev = hashLine(line);
      return `${line}\n`;
    });
    appendFileSync(home.journalFile, lines.join(''));
  }
}
