import fc from 'fast-check';
import { expect, onTestFailed } from 'vitest';
import { ALL_ERROR_CODES } from '../../../src/app/product.js';
import { WaybillError } from '../../../src/core/errors.js';

const seed = Number(process.env.FUZZ_SEED ?? 1);
const scale = Number(process.env.FUZZ_SCALE ?? 1);

/** Checks a property. FUZZ_SEED picks other cases, and FUZZ_SCALE multiplies their number. */
export async function holds(property, { numRuns = 500, ...options } = {}) {
  // A hook, so that a hang names its seed too.
  onTestFailed(({ task }) => {
    const hint = `\nTo reproduce: FUZZ_SEED=${seed} FUZZ_SCALE=${scale} npx vitest run ${task.file.name}`;
    for (const error of task.result.errors) error.message = error.message.replace(hint, '') + hint;
  });
  await fc.assert(property, { seed, numRuns: Math.ceil(numRuns * scale), ...options });
}

/** For properties that drive a process, where shrinking would outlast the test. */
export const unshrunk = (numRuns) => ({ numRuns, endOnFailure: true });

/** Gives `{ value }` or `{ error }`, and fails the test on an error that has no code. */
export function outcome(work) {
  try {
    return { value: work() };
  } catch (error) {
    if (!(error instanceof WaybillError)) throw error;
    expect(ALL_ERROR_CODES).toHaveProperty(error.code);
    return { error: error.toJSON() };
  }
}

/** Any UTF-16, with controls, lone surrogates and the marks that reorder text made likely. */
export const anyText = (maxLength = 40) =>
  fc.string({
    maxLength,
    size: 'max',
    unit: fc.oneof(
      { weight: 4, arbitrary: fc.string({ minLength: 1, maxLength: 1 }) },
      fc.string({ unit: 'binary', minLength: 1, maxLength: 1 }),
      fc.constantFrom(...'\0\t\n\r\x1b\x7f\x85\xa0\u200b\u2028\u202e\ufeff', '\ud800', '\udc00'),
    ),
  });

export const hex = (bytes) =>
  fc.uint8Array({ minLength: bytes, maxLength: bytes }).map((each) => Buffer.from(each).toString('hex'));

/** A small slip: at one place, a few bytes are dropped and a few are put in. */
export const slips = fc
  .tuple(fc.noBias(fc.nat()), fc.nat(3), fc.uint8Array({ maxLength: 3 }))
  .map(([place, dropped, added]) => ({ place, dropped, added }));

export function slipped(text, { place, dropped, added }) {
  const bytes = Buffer.from(text);
  const at = place % (bytes.length + 1);
  return Buffer.concat([bytes.subarray(0, at), added, bytes.subarray(at + dropped)]);
}
