import { expect, test } from 'vitest';
import { REVISION } from '../support/serve-here.js';
import { paymentsIn, startWay, WAYS } from '../support/serve-ways.js';
import { payer } from '../support/world.js';
import { python } from './python.js';

/** The client's modes, and the revision that each must end up on. */
const MODES = { [REVISION]: REVISION, auto: REVISION, legacy: '2025-11-25' };

test.for(Object.keys(MODES).flatMap((mode) => WAYS.map((way) => [mode, way])))(
  'the Python client in mode %s pays once by %s, under its own name',
  async ([mode, way]) => {
    const world = await startWay(way);
    const { target, accountId, chain, recipient } = world;
    const payment = payer(undefined, accountId, chain.id, recipient).input('invoice-1');

    const { revision, outcomes } = await python('pay.py', { target, mode, payment });

    expect(revision).toBe(MODES[mode]);
    expect(outcomes).toMatchObject(Array(2).fill({ requestId: outcomes[0].requestId, state: 'confirmed' }));
    expect(await paymentsIn(world)).toEqual({ received: 10n ** 16n, sent: 1, askedBy: ['python-agent'] });
  },
);
