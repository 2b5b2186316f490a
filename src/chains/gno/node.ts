import type { Counts } from '../../core/chain-view.js';
import { type Clock, type Moment, moment } from '../../core/clock.js';
import type { KnownHistory } from '../../core/driver.js';
import { WaybillError } from '../../core/errors.js';
import type { Block } from '../../core/intent.js';
import { NOTHING_SIGNED } from '../../core/next-step.js';
import { scrub } from '../../core/text.js';
import { NodeFault, orUndefined } from '../rpc/faults.js';
import type { GnoClient } from './client.js';
import { partsOf } from './signer.js';

/** A node that has just shown that it serves the right chain and history. */
export interface Node {
  chain: string;
  client: GnoClient;
  clock: Clock;
  blocksOnDemand: boolean;
  head: Block;
  genesis: string | undefined;
  observedAt: Moment;
}

export function otherChain(declared: string, reported: string): WaybillError {
  return new WaybillError('chain_id_mismatch', {
    message: `The node reports another chain id than ${declared}.`,
    hint: [NOTHING_SIGNED, "Correct the profile's chain id or its RPC URL."],
    declared,
    reported: scrub(reported),
  });
}

/** `isLanesOwn` is false for a node that the lane did not choose. Another history there is no sign of a reset. */
export async function identify(
  client: GnoClient,
  { chainId, clock, blocksOnDemand }: { chainId: string; clock: Clock; blocksOnDemand: boolean },
  history: KnownHistory,
  isLanesOwn: boolean,
): Promise<Node> {
  const observedAt = moment(clock);
  const [status, first] = await Promise.all([client.status(), orUndefined(client.block(1))]);
  const chain = `gno:${chainId}`;
  if (status.chainId !== chainId) throw otherChain(chainId, status.chainId);
  // Until then its queries show no accounts.
  if (status.head.number === 0) throw new NodeFault('it has not yet made its first block');
  if (history.genesis && !first) throw new NodeFault('it does not show its first block');
  if (history.genesis && first?.hash !== history.genesis) {
    throw new WaybillError('history_mismatch', {
      message: `The node of ${chain} shows another first block than the one that this key signed on, so the chain may have been reset.`,
      hint: 'Check the RPC URL. If it was reset, the operator confirms that with `waybill account sync <account-id> --reset`.',
      reset: isLanesOwn,
    });
  }
  return { chain, client, clock, blocksOnDemand, head: status.head, genesis: first?.hash, observedAt };
}

export interface SignerState {
  counts: Counts;
  /** Undefined if the chain does not know the signer. */
  accountNumber: bigint | undefined;
  /** Of a session's spend limit. */
  remaining?: bigint;
}

/** Account queries ignore the pool, so an outside transaction is not seen until it is in a block. */
export async function readSigner(node: Node, signer: string, height?: number): Promise<SignerState> {
  const { client, head } = node;
  const { owner, session: address } = partsOf(signer);
  const session = address ? await client.session(owner, address, height) : undefined;
  const account = address ? session : await client.account(owner, height);
  const mined = account?.sequence ?? 0;
  const ended = address && (!session || (session.expiresAt > 0 && head.timestamp > session.expiresAt));
  const closed = ended
    ? { code: 'session_ended', message: 'The session was revoked or expired before this was included.' }
    : undefined;
  return {
    counts: { mined, pending: mined, closed },
    accountNumber: account?.accountNumber,
    remaining: session?.remaining(head.timestamp),
  };
}
