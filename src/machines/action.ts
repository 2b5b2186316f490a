import type { Intent } from '../core/intent.js';
import { actionOf, isAction } from '../core/service.js';
import { actions, lifecycle, SETTLED, whileUnsigned } from './lifecycle.js';

/** A call to a service whose own word ends it. It is recorded before it is made and never repeated. */
const defineActionKind = lifecycle(() => ({
  approved: {
    on: {
      OperatorAsked: { target: 'simulated', actions },
      HandedOver: { guard: 'mayHandOver', target: 'broadcast', actions },
      Rejected: { target: 'rejected', actions },
      Expired: { target: 'expired' },
      Cancelled: { target: 'cancelled' },
      Refused: whileUnsigned.Refused,
    },
  },
  broadcast: {
    on: {
      Accepted: { actions },
      Answered: { actions },
      Completed: { target: 'confirmed', actions },
      Declined: { target: 'failed', actions },
      Lapsed: { target: 'unknown' },
    },
  },
  confirmed: SETTLED,
}));

const movesNothing = (intent: Intent) => isAction(intent) && intent.outflows.length === 0;

const APPROVED_EACH_TIME = [
  'pin_add',
  'cluster_join',
  'cluster_share',
  'invite_create',
  'invite_revoke',
  'anchor_propose',
];

export const ACTION_MACHINES = [
  ...APPROVED_EACH_TIME.map((name) =>
    defineActionKind({ name, isSound: (intent) => movesNothing(intent) && !actionOf(intent).grant }),
  ),
  defineActionKind({ name: 'faucet_request', isSound: movesNothing }),
];
