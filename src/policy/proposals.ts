import type { Verdict } from './policy.js';

/** A proposal goes to the operator even where policy would let its caller pay. */
export const forOperator = (verdict: Verdict): Verdict =>
  verdict.decision === 'allow'
    ? { decision: 'ask', rule: 'proposal', reason: 'A proposal always waits for the operator.' }
    : verdict;
