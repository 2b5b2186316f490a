import { invoiceOf } from '../../core/rows.js';
import { descending } from './archive.js';

/** Each connect token's name has idempotency keys of its own. */
export const keyLink = (idempotencyKey: string, owner?: string): string =>
  owner === undefined ? `key ${idempotencyKey}` : `owned ${JSON.stringify(owner)} ${idempotencyKey}`;
/** An account's latest request of a kind. */
export const latestLink = (accountId: string, kind: string): string => `latest ${accountId} ${kind}`;
export const resumedLink = (requestId: string): string => `resumed ${requestId}`;
/** The latest service call under a grant. */
export const grantLink = (grant: string): string => `grant ${grant}`;
/** The latest request with a fingerprint and no idempotency key, until its outcome is reported. */
export const unreportedLink = (fingerprint: string): string => `unreported ${fingerprint}`;
/** Each service call of a kind, newest first. With no `seq`, the prefix of all their names. */
export const callLink = (kind: string, seq?: number): string =>
  `action ${kind} ${seq === undefined ? '' : descending(seq)}`;

/** The requests that were signed for an invoice to a recipient, whoever asked for them. Their ids are parted by spaces. */
export const invoiceLink = (idempotencyKey: string, to: string): string =>
  `invoice ${to} ${invoiceOf(idempotencyKey)}`;

/** The payout in which an invoice to a recipient was rejected. */
export const rejectedLink = (idempotencyKey: string, to: string): string =>
  `rejected ${invoiceLink(idempotencyKey, to)}`;

export const LATEST_PAYOUT = 'latest payout';

export const hashLink = (hash: string): string => `hash ${hash}`;

/** A key with spaces around it, even invisible ones, is the same key. */
export const trimKey = (idempotencyKey: string): string =>
  idempotencyKey.replace(/^[\s\p{Cf}]+|[\s\p{Cf}]+$/gu, '') || ' ';

/** Format 1 stored keys as they were typed. This holds those spellings of a key, one to a line. */
export const spellingsLink = (idempotencyKey: string, owner?: string): string =>
  `spellings ${keyLink(trimKey(idempotencyKey), owner)}`;

/** An outside transaction is `read`, or `dismissed` once a person has said that it was no request's payment. */
export const outsideLink = (hash: string): string => `standing ${hash}`;

type LaneEpoch = { chain: string; signer: string; epoch: number };

/** The request that signed a contract's one-time nonce or, if the journal has none, the transaction that used it. */
export const authorizationLink = (lane: LaneEpoch, asset: string, nonce: string): string =>
  `authorization ${tokenOn(lane, asset)} ${nonce}`;

/** The time, in milliseconds, up to which a token's used authorizations have been read. */
export const readUntilLink = (lane: LaneEpoch, asset: string): string =>
  `authorizations read ${tokenOn(lane, asset)}`;

/** When some of them could not be read, although the journal had lost lines. */
export const unreadAtLink = (lane: LaneEpoch, asset: string): string =>
  `authorizations unread ${tokenOn(lane, asset)}`;

const tokenOn = ({ chain, signer, epoch }: LaneEpoch, asset: string) =>
  `${chain} ${signer} ${epoch} ${asset.toLowerCase()}`;
