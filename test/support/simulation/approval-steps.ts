import fc from 'fast-check';
import { addOperator, approve, inbox, NO_WAIT, reject, removeOperator } from '../../../src/engine/index.js';
import { operatorAt, SEATS, sealedAt } from './board.js';
import { POINTS } from './process.js';
import { SIGNER_POINTS } from './signer.js';
import { BLOWS, key, ms, nth, oneOf, PAYMENT_STEPS, SETUP, scenariosOf, server, strike } from './steps.js';

const seat = fc.noBias(fc.nat(SEATS - 1));
const blow = oneOf(...Object.keys(BLOWS));

const waiting = ({ audit, time }, step) =>
  inbox(audit.state, time.trueNow)
    .filter(({ asked }) => asked)
    .at(-1 - step.nth);

async function approveAs(world, step) {
  const request = waiting(world, step);
  if (!request) return;
  if (step.point && !world.isCalm) strike(world, step);
  world.board.agree(request.id, step.seat);
  const decision = { requestId: request.id, confirm: async () => operatorAt(step.seat) };
  await world.agents.ask(step.server, 'approve', ({ engine, actor }) =>
    approve(engine, actor, decision, NO_WAIT),
  );
}

function changeOperators({ agents, board }, { server, seat, other, adds }) {
  const { name } = operatorAt(other);
  board.agree(`${adds ? 'OperatorAdded' : 'OperatorRemoved'} ${name}`, seat);
  return agents.ask(server, 'change', ({ engine, actor }) =>
    adds
      ? addOperator(engine, actor, sealedAt(other), operatorAt(seat))
      : removeOperator(engine, actor, name, operatorAt(seat)),
  );
}

export const QUORUM_STEPS = {
  approveAs: [
    30,
    { server, nth, seat, blow, ms: oneOf(0, 500), point: oneOf(undefined, undefined, undefined, ...POINTS) },
    approveAs,
  ],
  rejectOne: [
    2,
    { server, nth },
    (world, step) => {
      const request = waiting(world, step);
      return (
        request &&
        world.agents.ask(step.server, 'reject', ({ engine, actor }) =>
          reject(engine, actor, request.id, 'No.'),
        )
      );
    },
  ],
  changeOperators: [6, { server, seat, other: seat, adds: fc.boolean() }, changeOperators],
};

export const SIGNER_STEPS = {
  signerFault: [
    5,
    { fault: oneOf('slow', 'down', 'throttled', 'wrong key'), ms },
    ({ signer }, step) => signer.fault.cast(step.fault, step.ms),
  ],
  signerAmbush: [6, { server, key, ms, blow, point: oneOf(...SIGNER_POINTS) }, PAYMENT_STEPS.ambush[2]],
};

// What needs an operator's signature is left out, and so are the faults that only such a step would mend.
const { pay, payInOneCall, race, crash, powerCut, pause, diskFault } = PAYMENT_STEPS;

export const quorumScenarios = scenariosOf(
  { ...SETUP, quorum: oneOf(true), remoteSigner: fc.boolean() },
  { pay, payInOneCall, race, crash, powerCut, pause, diskFault, ...QUORUM_STEPS },
);

export const signerScenarios = scenariosOf(
  { ...SETUP, remoteSigner: oneOf(true) },
  { ...PAYMENT_STEPS, ...SIGNER_STEPS },
);
