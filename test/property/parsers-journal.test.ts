import fc from 'fast-check';
import { expect, test } from 'vitest';
import { signerFromSeed } from '../../src/core/ed25519.js';
import { HashChain } from '../../src/journal/chain.js';
import { decodeLine, encodeLine, isSignedBy } from '../../src/journal/line.js';
import { anyText, hex, holds, outcome, slipped, slips } from '../support/fuzz/holds.js';

const [signer, stranger] = [1, 2].map((byte) => signerFromSeed(new Uint8Array(32).fill(byte)));

const entries = fc.record(
  {
    time: fc
      .date({ min: new Date(0), max: new Date('9999-01-01'), noInvalidDate: true })
      .map((date) => date.toISOString()),
    request: fc.uuid(),
    actor: fc.record({ kind: fc.constantFrom('mcp', 'cli', 'library', 'engine'), name: anyText() }),
    // A field may imitate the line's own signature.
    event: fc.record({ type: fc.string(), text: anyText(), sig: hex(64) }),
  },
  { requiredKeys: ['time', 'actor', 'event'] },
);

const journals = fc.array(entries, { minLength: 2, maxLength: 6 }).map((list) => {
  const chain = new HashChain();
  return list.map((entry, index) => {
    const event = index === 0 ? { ...entry.event, publicKey: signer.publicKey } : entry.event;
    return chain.extend({ ...entry, event, seq: index + 1 }, signer, () => {});
  });
});

function verify(lines) {
  const chain = new HashChain();
  return outcome(() => {
    for (const line of lines) chain.follow(line);
    chain.verifySignature();
    return chain.head.seq;
  });
}

test('an entry with any text in it makes one line, reads back the same, and is signed by its key alone', () =>
  holds(
    fc.property(entries, fc.integer({ min: 1 }), hex(32), (entry, seq, prev) => {
      const line = encodeLine({ ...entry, seq }, prev, signer);

      expect(line.toString()).not.toMatch(/[\r\n]/);
      expect(decodeLine(line, seq)).toEqual({ ...entry, v: 2, seq, prev, sig: expect.any(String) });
      expect([signer, stranger].map(({ publicKey }) => isSignedBy(line, publicKey))).toEqual([true, false]);
    }),
    { numRuns: 300 },
  ));

test('any other bytes are refused with a code that names the line', () =>
  holds(
    fc.property(
      fc.oneof(
        fc.uint8Array(),
        fc.json().map((text) => Buffer.from(text)),
      ),
      fc.nat(),
      (bytes, line) => {
        expect(outcome(() => decodeLine(bytes, line)).error).toMatchObject({ code: 'journal_damaged', line });
      },
    ),
  ));

test('every prefix of a journal is sound', () =>
  holds(
    fc.property(journals, (lines) => {
      for (let length = 0; length <= lines.length; length++)
        expect(verify(lines.slice(0, length))).toEqual({ value: length });
    }),
    { numRuns: 50 },
  ));

test('a slip at any byte of any line is found, and that line is named', () =>
  holds(
    fc.property(journals, fc.nat(), slips, (lines, choice, slip) => {
      const index = choice % lines.length;
      const edited = slipped(lines[index], slip);
      fc.pre(!edited.equals(lines[index]));

      expect(verify(lines.with(index, edited)).error).toMatchObject({
        code: expect.stringMatching(/^(journal_damaged|newer_format)$/),
        line: index + 1,
      });
    }),
    { numRuns: 800 },
  ));

test('a line that is dropped, repeated or moved is found where the order first breaks', () =>
  holds(
    fc.property(journals, fc.nat(), (lines, choice) => {
      const index = choice % (lines.length - 1);
      const [line, next] = lines.slice(index);
      const damage = (edited) => verify(edited).error;

      expect(damage(lines.toSpliced(index, 1))).toMatchObject({ code: 'journal_damaged', line: index + 1 });
      expect(damage(lines.toSpliced(index, 0, line))).toMatchObject({
        code: 'journal_damaged',
        line: index + 2,
      });
      expect(damage(lines.toSpliced(index, 2, next, line))).toMatchObject({
        code: 'journal_damaged',
        line: index + 1,
      });
    }),
    { numRuns: 100 },
  ));
