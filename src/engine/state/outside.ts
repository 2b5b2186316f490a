import { assetKey, type Intent, WHOLE_BALANCE } from '../../core/intent.js';
import type { OutsideTransaction } from '../../core/outcomes.js';
import { joined, type Range, rangeOf, without } from '../../core/ranges.js';
import type { RequestEvent } from '../../machines/events.js';
import { payerOf } from '../../policy/fees.js';
import type { Act } from './acts.js';
import type { Request } from './archive.js';
import { withTotals } from './counting.js';
import { authorizationLink, hashLink, outsideLink, readUntilLink, unreadAtLink } from './links.js';
import { type Lane, laneRefOf, type State } from './state.js';

// An outside transaction used one of an account's nonces, and the journal has no request for it. It was made with
// another wallet, or by Waybill in lines that have been lost.

const LATEST_KEPT = 32;

type Transfer = { to: string; asset: string; amountBaseUnits: string };

const spell = ({ to, asset, amountBaseUnits }: Transfer) =>
  `${amountBaseUnits} ${assetKey(asset)} ${to.toLowerCase()}`;

/** What the links to all outside transactions with one effect begin with. The sessions of one payer share theirs. */
function effectLink({ chain, signer, epoch, genesis }: Lane, payer: string, effect: string): string {
  return `outside ${chain} ${payer} ${payer === signer ? epoch : genesis} ${effect} `;
}

const toPayee = (to: string) => `to ${to.toLowerCase()}`;

/** A request may name a router as its recipient, while the logs name whoever the router passed the tokens to. */
function effectsOf({ to, callHash, transfers }: OutsideTransaction): string[] {
  const totals = new Map<string, bigint>();
  for (const { asset, amountBaseUnits } of transfers)
    totals.set(asset, (totals.get(asset) ?? 0n) + BigInt(amountBaseUnits));
  const sums = to ? [...totals].map(([asset, total]) => ({ to, asset, amountBaseUnits: `${total}` })) : [];
  const payees = transfers.map((each) => toPayee(each.to));
  return [...(callHash ? [callHash] : []), ...[...transfers, ...sums].map(spell), ...payees];
}

export function markExplained(lane: Lane, range: Range): void {
  lane.unread = without(lane.unread, range);
  lane.unseen = without(lane.unseen, range);
}

export function applyRead(
  state: State,
  lane: Lane,
  { transactions, unseen, counted }: Extract<Act, { type: 'NoncesRead' }>,
  time: string,
): void {
  for (const transaction of transactions) {
    const { nonce, hash, block, transfers, payer = lane.signer } = transaction;
    state.hasOutside = true;
    lane.vacated.delete(nonce);
    lane.latestOutside = [...lane.latestOutside.filter((each) => each.nonce !== nonce), { nonce, block }]
      .sort((a, b) => b.nonce - a.nonce)
      .slice(0, LATEST_KEPT);
    markExplained(lane, rangeOf(nonce));
    for (const effect of effectsOf(transaction))
      state.archive.link(effectLink(lane, payer, effect) + hash, hash);
    // Two processes may have read it at once.
    if (state.archive.resolve(outsideLink(hash)) || state.archive.resolve(hashLink(hash))) continue;
    state.archive.link(outsideLink(hash), 'read');
    for (const { from, asset, amountBaseUnits } of counted ? transfers : []) {
      const amount = BigInt(amountBaseUnits);
      const spend = { chain: lane.chain, address: from, asset: assetKey(asset), amount };
      for (const each of withTotals([spend])) state.spending.count(each, block.timestamp * 1000);
    }
  }
  for (const nonce of lane.vacated) {
    if (!unseen.some(([from, to]) => from <= nonce && nonce < to)) continue;
    lane.vacated.delete(nonce);
    lane.unread = joined([...lane.unread, rangeOf(nonce)]);
  }
  const left = unseen.reduce(without, lane.unread);
  const givenUp = left.reduce(without, lane.unread);
  lane.unread = left;
  lane.unseen = joined([...lane.unseen, ...givenUp]);
  if (givenUp.length > 0) lane.unseenAt = time;
}

export function applyAuthorizationsRead(
  state: State,
  lane: Lane,
  { asset, used, until, counted, incomplete }: Extract<Act, { type: 'AuthorizationsRead' }>,
  time: string,
): void {
  const { archive, spending } = state;
  archive.link(readUntilLink(lane, asset), `${Date.parse(until)}`);
  if (incomplete) archive.link(unreadAtLink(lane, asset), `${Date.parse(time)}`);
  for (const { nonce, hash, block, to, amountBaseUnits } of used) {
    state.hasOutside = true;
    archive.link(authorizationLink(lane, asset, nonce), hash);
    archive.link(effectLink(lane, lane.signer, spell({ to, asset, amountBaseUnits })) + hash, hash);
    if (!counted) continue;
    const spend = {
      chain: lane.chain,
      address: lane.signer,
      asset: assetKey(asset),
      amount: BigInt(amountBaseUnits),
    };
    for (const each of withTotals([spend])) spending.count(each, block.timestamp * 1000);
  }
}

/** Keeps track of the outside transactions that a request's line names. `before` is the request without that line. */
export function noteOutside(state: State, lane: Lane, before: Request, event: RequestEvent): void {
  const { archive } = state;
  const { id, nonce = 0, inclusion } = before;
  if (event.type === 'Matched') archive.link(hashLink(event.hash), id);
  if (event.type === 'Unmatched' && event.forget)
    for (const hash of event.hashes) archive.link(outsideLink(hash), 'dismissed');
  if (event.type === 'Reorged' && inclusion?.outcome === 'foreign') markExplained(lane, rangeOf(nonce));
  if (!('inclusion' in event)) return;
  const { hash, outcome, twin } = event.inclusion;
  if (event.type === 'Finalized' && twin) archive.link(hashLink(hash), id);
  if (outcome === 'foreign' && hash !== inclusion?.hash && !archive.resolve(hashLink(hash)))
    lane.unread = joined([...lane.unread, rangeOf(nonce)]);
}

/** Those that are no request's payment, and that no person has dismissed. */
function unclaimed({ archive, hasOutside }: State, link: string): string[] {
  return [...(hasOutside ? archive.linked(link) : [])].filter(
    (hash) => !archive.resolve(hashLink(hash)) && archive.resolve(outsideLink(hash)) !== 'dismissed',
  );
}

/** The outside transactions that made this call, or all of these transfers. */
export function sameEffect(
  state: State,
  lane: Lane,
  intent: Pick<Intent, 'outflows' | 'lane' | 'operation'>,
  callHash?: string,
): string[] {
  const having = (effect: string) => unclaimed(state, effectLink(lane, payerOf(intent), effect));
  const transfers = intent.outflows.filter(({ kind }) => kind === 'transfer');
  // The balance may have changed since a lost request sent all of it, so any amount may have been this payment.
  const effectOf = intent.operation.amount === WHOLE_BALANCE ? ({ to }: Transfer) => toPayee(to) : spell;
  const [first = [], ...others] = transfers.map(effectOf).map(having);
  const paying = first.filter((hash) => others.every((hashes) => hashes.includes(hash)));
  return [...new Set([...(callHash ? having(callHash) : []), ...paying])];
}

/** The outside transactions that sent anything to one recipient. */
export const sentTo = (state: State, lane: Lane, to: string): string[] =>
  unclaimed(state, effectLink(lane, lane.signer, toPayee(to)));

/** Whether a request that is not fully signed here may have been signed and paid in lines that were lost. */
export function mayBePaidOutside(state: State, request: Request): boolean {
  const lane = state.lane(laneRefOf(request.intent));
  if (!lane) return false;
  const hasSuspect = sameEffect(state, lane, request.intent).some(
    (hash) => !request.unmatched?.includes(hash),
  );
  return state.isRecovering || hasSuspect;
}
