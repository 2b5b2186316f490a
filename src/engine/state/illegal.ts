/** An event that the state does not allow: damage in a stored line, and a bug in one about to be written. */
export class Illegal extends Error {}

/** An event, a field or a kind of write that this version does not have. */
export class Unrecognised extends Illegal {}

/** `fault` completes the sentence "Line 7 of the journal …". */
export function assertLegal(condition: unknown, fault: string): asserts condition {
  if (!condition) throw new Illegal(fault);
}
