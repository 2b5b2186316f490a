import { UGNOT } from '../../../chains/gno/coins.js';
import { inspect } from '../../../chains/gno/inspect.js';
import type { Node } from '../../../chains/gno/node.js';
import { readAccount } from '../../../chains/gno/preflight.js';
import { partsOf } from '../../../chains/gno/signer.js';
import { orUndefined } from '../../../chains/rpc/faults.js';
import type { Simulation } from '../../../core/driver.js';
import type { Intent } from '../../../core/intent.js';
import type { Observation } from '../../../core/outcomes.js';

interface ErrandKind {
  describe(owner: string, session: string | undefined): string;
  witness(
    node: Node,
    intent: Intent,
    hash: string | undefined,
  ): Promise<Omit<Observation, 'block'> | undefined>;
}

async function sessionOf({ client }: Node, intent: Intent) {
  const { owner, session = '' } = partsOf(intent.lane.signer);
  return client.session(owner, session);
}

const grant: ErrandKind = {
  describe: (owner, session) => `${owner} grants session ${session}`,
  async witness(node, intent) {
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

const revocation: ErrandKind = {
  describe: (owner, session) => `${owner} revokes session ${session}`,
  witness: async (node, intent) =>
    node.head.number >= intent.block.number && !(await sessionOf(node, intent)) ? {} : undefined,
};

const faucet: ErrandKind = {
  describe: (owner) => `A faucet funds ${owner}`,
  async witness(node, { lane: { signer }, call, block }, hash) {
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

export const ERRANDS: ReadonlyMap<string, ErrandKind> = new Map([
  ['gno_session_grant', grant],
  ['gno_session_revoke', revocation],
  ['gno_faucet', faucet],
]);

/** An errand costs this account nothing. Its simulation notes how things stand beforehand. */
export async function simulateErrand(node: Node, signer: string, kind: ErrandKind): Promise<Simulation> {
  const { accountNumber: _number, coins, ...reading } = await readAccount(node, signer);
  const { owner, session } = partsOf(signer);
  return {
    ...reading,
    call: { balanceBefore: `${coins.get(UGNOT) ?? 0n}` },
    fees: {},
    transfers: [],
    completeness: 'complete',
    warnings: [],
    description: `${kind.describe(owner, session)} on ${node.chain}.`,
  };
}
