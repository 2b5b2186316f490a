import type { Intent } from '../../core/intent.js';
import { serviceCallOf } from '../../core/service.js';
import type { Kind } from '../../engine/index.js';

const movesNothing = ({ outflows }: Intent) => outflows.length === 0;

const serviceCall = (name: string, isSound: Kind['isSound']): Kind => ({
  name,
  flow: 'service',
  uses: 'nothing',
  risk: 'none',
  isSound,
});

const APPROVED_EACH_TIME = [
  'pin_add',
  'cluster_join',
  'cluster_share',
  'invite_create',
  'invite_revoke',
  'anchor_propose',
];

export const NODE_KINDS = [
  ...APPROVED_EACH_TIME.map((name) =>
    serviceCall(name, (intent) => movesNothing(intent) && !serviceCallOf(intent).grant),
  ),
  serviceCall('faucet_request', movesNothing),
];
