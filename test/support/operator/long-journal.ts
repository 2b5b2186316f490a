import { randomBytes, randomUUID } from 'node:crypto';
import { appendFileSync } from 'node:fs';
import { intentDigest } from '../../../src/core/intent.js';
import { encodeLine, hashLine } from '../../../src/journal/line.js';
import { FIXTURE } from './fixture.js';
import { hashOf, journalSigner } from './journal-file.js';

const TYPES = ['Simulated', 'Approved', 'Signed', 'Broadcast', 'Finalized'];

/** Continues a copy of the fixture with `count` settled payments, modelled on its last one on the second chain. */
export async function addPayments(home, count) {
  const signer = await journalSigner(home);
  const model = TYPES.map((type) => FIXTURE.entry('@by-hand', type));
  const [{ event: simulated }, , { event: signed }] = model;
  let [seq, prev] = [FIXTURE.lines.length, hashOf(FIXTURE.lines.at(-1))];
  for (let nonce = 1; nonce <= count; nonce++) {
    const request = randomUUID();
    const intent = { ...simulated.intent, requestId: request, idempotencyKey: `payment-${nonce}` };
    const [digest, hash] = [intentDigest(intent), `0x${randomBytes(32).toString('hex')}`];
    const changes = { Simulated: { intent, digest }, Approved: { digest }, Signed: { nonce } };
    const lines = model.map(({ time, actor, event }) => {
      const rehashed = JSON.parse(JSON.stringify(event).replaceAll(signed.attempt.hash, hash));
      const entry = { seq: ++seq, time, request, actor, event: { ...rehashed, ...changes[event.type] } };
      const line = encodeLine(entry, prev, signer);
      prev = hashLine(line);
      return `${line}\n`;
    });
    appendFileSync(home.journalFile, lines.join(''));
  }
}
