import { expect } from 'vitest';
import { addOperators } from '../set-up.js';
import { SIGNED, startOffice } from './office.js';

export const withQuorum = (quorum = '{ above = "1", operators = 2 }', perDay = '9') =>
  `assets.native = { per_day = "${perDay}", ask_above = "0.1", quorum = [${quorum}] }`;

/** An office with three operators, in which a payment above 1 needs two of them. */
export async function startBoard({ policy = withQuorum(), ...options } = {}) {
  const office = await startOffice({ policy: withQuorum(''), ...options });
  const { home } = office;
  await addOperators(home, 'treasurer', 'director');
  const as = (operator, args, more) => home.json([...args, '--operator', operator], { ...SIGNED, ...more });
  office.statePolicy(policy);
  await as('operator', ['policy', 'apply']);
  return {
    ...office,
    as,
    approve: (operator, { requestId }, exit = 0) =>
      as(operator, ['requests', 'approve', requestId], { exit }),
    /** A change that one operator has asked for, and that waits. */
    async propose(args, options = SIGNED) {
      const pending = await home.refusal([...args, '--operator', 'operator'], options);
      expect(pending).toMatchObject({ code: 'quorum_pending', exit: 5 });
      return pending;
    },
  };
}
