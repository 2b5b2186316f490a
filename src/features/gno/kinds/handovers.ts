import { UGNOT } from '../../../chains/gno/coins.js';
import { inspect } from '../../../chains/gno/inspect.js';
import type { HandoverKind } from '../../../chains/gno/kinds.js';
import type { Node } from '../../../chains/gno/node.js';
import { partsOf } from '../../../chains/gno/signer.js';
import { orUndefined } from '../../../chains/rpc/faults.js';
import type { Intent } from '../../../core/intent.js';

async function sessionOf({ client }: Node, intent: Intent) {
  const { owner, session = '' } = partsOf(intent.lane.signer);
  return client.session(owner, session);
}

export const grant: HandoverKind = {
  describe: (owner, session) => `${owner} grants session ${session}`,
  async findEffect(node, intent) {
    const session = await sessionOf(node, intent);
    if (!session) return undefined;
    // The user may edit the command before running it. What they signed is what counts, and it is recorded.
    const granted = {
      allowPaths: JSON.stringify([...session.allowPaths].sort()),
      spendLimit: `${session.spendLimit}`,
    };
    const asPlanned =
      granted.allowPaths === intent.operation.allowPaths &&
      granted.spendLimit === intent.operation.spendLimit;
    return { details: { ...granted, expiresAt: `${session.expiresAt}`, asPlanned: `${asPlanned}` } };
  },
};

export const revocation: HandoverKind = {
  describe: (owner, session) => `${owner} revokes session ${session}`,
  findEffect: async (node, intent) =>
    node.head.number >= intent.block.number && !(await sessionOf(node, intent)) ? {} : undefined,
};

export const faucet: HandoverKind = {
  describe: (owner) => `A faucet funds ${owner}`,
  async findEffect(node, { lane: { signer }, call, block }, hash) {
    const found = hash === undefined ? undefined : await orUndefined(node.client.transaction(hash));
    const paid =
      found &&
      found.height > block.number &&
      !found.result.error &&
      inspect(found.bytes)?.transfers.find(({ to, asset }) => to === signer && asset === 'native');
    if (paid) return { hash, details: { amount: paid.amountBaseUnits } };
    if (hash !== undefined) return undefined;
    // Some faucets name no transaction. Then only a rise above the balance before the request counts.
    const rise = ((await node.client.balances(signer)).get(UGNOT) ?? 0n) - BigInt(String(call.balanceBefore));
    return rise > 0n ? { details: { amount: `${rise}` } } : undefined;
  },
};
