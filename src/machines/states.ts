/** The states that callers see. A machine divides them further, into stages such as `signed.held`. */
export const STATES = [
  'simulated',
  'approved',
  'signed',
  'broadcast',
  'confirmed',
  'rejected',
  'expired',
  'cancelled',
  'failed',
  'replaced',
  'partial',
  'unknown',
] as const;
export type StateName = (typeof STATES)[number];

export type Tag =
  /** Nothing is signed or handed over, so the request can still be ended at once. */
  | 'unsigned'
  /** It may take effect with no further word from us. */
  | 'committed'
  /** It will never change again. */
  | 'settled'
  /** It is approved, and any process may carry it out. */
  | 'ready'
  /** It was signed by hand, and its bytes must not leave until they are released. */
  | 'held';

/** Why a request waits, by its own history. A flow may know a more exact reason, such as a frozen home. */
export type StageWait =
  | 'execution'
  | 'operator'
  | 'possible_duplicate'
  | 'signing'
  | 'signing_by_hand'
  | 'held'
  | 'queued'
  | 'block'
  | 'abandoned'
  | 'effect_unseen'
  | 'confirmations'
  | 'finality'
  | 'outside_signer'
  | 'back_end'
  | 'service'
  | 'service_answer'
  | 'caller'
  | 'signature_use'
  | 'delivery'
  | 'rows';

/** A stage inherits each field from the nearest state above it that has one. */
export interface Meta {
  wait?: StageWait;
  /** Completes "That cannot be done to this request: …", for an event that the stage does not take. */
  refusal?: string;
}
