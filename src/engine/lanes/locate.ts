import type { ChainView, Counts } from '../../core/chain-view.js';
import type { Codec } from '../../core/codec.js';
import type { Depths } from '../../core/driver.js';
import type { Inclusion } from '../../core/outcomes.js';
import { attemptOf } from '../../machines/context.js';
import { checkedBlockOf, type Request } from '../state/archive.js';

/** What one pass over a lane knows as it looks at each request. */
export interface Pass {
  view: ChainView;
  signer: string;
  depths: Depths;
  finalHeight: number | undefined;
  counts: Counts;
  searchesLeft: number;
  nowMs: number;
  codec: Codec;
  requests: Request[];
  isJournalled(hash: string): Promise<boolean>;
}

export const isUsed = ({ nonce = 0 }: Request, { mined }: Counts) => nonce < mined;

/** Which attempt a re-encoded transaction copies. No two attempts at a nonce have the same call and fees. */
async function originalOf({ view, signer, codec }: Pass, { intent, attempts }: Request, hash: string) {
  const carried = await Promise.all(
    attempts.map(({ purpose, fees }) => {
      const call = purpose === 'cancel' ? codec.cancellation(intent.call, signer) : intent.call;
      return view.carries?.(hash, signer, call, fees);
    }),
  );
  return attempts.find((_, index) => carried[index])?.hash;
}

/** Any attempt may be the one that was mined, so all are looked for. */
export async function locate(pass: Pass, request: Request): Promise<Inclusion | undefined> {
  const { view, signer, counts } = pass;
  const { attempts, revalidation, nonce = 0 } = request;
  const expectedOf = (hash?: string) =>
    attemptOf(request, hash)?.purpose === 'cancel' ? undefined : request.intent;
  const inclusions = await Promise.all(attempts.map(({ hash }) => view.inclusion(hash, expectedOf(hash))));
  const ours = inclusions.find(Boolean);
  // A node that is not past the signing block may just not have seen the signer get its authority yet.
  const isPastSigning = view.head.number > (revalidation?.block.number ?? Infinity);
  const isVoid = counts.closed && !isUsed(request, counts) && isPastSigning;
  if (ours || !(isVoid || isUsed(request, counts)) || pass.searchesLeft-- <= 0) return ours;
  const user = await view.userOfNonce(signer, nonce, checkedBlockOf(request));
  if (user === 'unused')
    return isVoid ? { hash: '', block: view.head, outcome: 'void', failure: counts.closed } : undefined;
  if (!user) return undefined;
  if (attemptOf(request, user.hash)) return view.inclusion(user.hash, expectedOf(user.hash), user.block);
  // A transaction that makes the same call counts as this payment, unless it is another request's. Reporting `replaced`
  // would invite the caller to pay again.
  const rivals = pass.requests.filter((other) => other !== request && other.nonce === request.nonce);
  const [twinOf, ...ofRivals] = await Promise.all(
    [request, ...rivals].map((each) => originalOf(pass, each, user.hash)),
  );
  const isTwin =
    twinOf !== undefined ||
    (!request.abandoned &&
      !ofRivals.some(Boolean) &&
      !(await pass.isJournalled(user.hash)) &&
      (await view.makes(user.hash, signer, request.intent.call, user.block)));
  if (!isTwin) return { ...user, outcome: 'foreign' };
  const twin = await view.inclusion(user.hash, expectedOf(twinOf), user.block);
  return twin && { ...twin, twin: true, ...(twinOf && { twinOf }) };
}
