import * as z from 'zod';
import { ConnectToken } from '../../access/connect-token.js';
import { AccountRecord } from '../../core/account.js';
import { GateRecord } from '../../core/gate.js';
import { Count, Hex32, Operation, OperatorSignature, Time } from '../../core/intent.js';
import { UsedAuthorization } from '../../core/message.js';
import { OutsideTransaction } from '../../core/outcomes.js';
import { Passkey } from '../../core/passkey.js';
import { event, REQUEST_EVENTS, Simulated } from '../../machines/events.js';
import { Policy, Verdict } from '../../policy/policy.js';

const signed = { authorization: OperatorSignature.optional() };
/** Under a quorum, it names the request in which the operators approved it, in place of one's signature. */
const approved = { ...signed, change: z.string().optional() };
const lane = { chain: z.string(), signer: z.string() };
const beginning = { ...lane, genesis: z.string().optional(), nextNonce: Count };
const operator = { name: z.string(), publicKey: Hex32 };

export const FreezeCause = z.enum(['asked', 'restored', 'repaired', 'rolled_back']);
export type FreezeCause = z.infer<typeof FreezeCause>;

/** What the journal records besides the transitions of requests. These are stored, so their shapes are a format. */
const ACTS = [
  event('JournalOpened', { publicKey: Hex32 }),
  event('AccountAdded', { account: AccountRecord }),
  event('AccountDeleted', { accountId: z.string(), forced: z.boolean(), ...approved }),
  event('AccountRetired', { accountId: z.string() }),
  event('AccountExported', { accountId: z.string(), ...approved }),
  event('PolicyApplied', { policy: Policy, ...approved }),
  /** A call on a chain that policy has turned off, which is refused before any node is asked. */
  event('CallDenied', {
    accountId: z.string(),
    chain: z.string(),
    operation: Operation,
    idempotencyKey: z.string().optional(),
    verdict: Verdict,
  }),
  event('LaneOpened', beginning),
  event('LaneReset', { ...beginning, ...signed }),
  event('DriftDetected', { ...lane, count: Count }),
  /** For an account that is marked as shared. */
  event('NoncesAdopted', { ...lane, nextNonce: Count }),
  /** In format 1 each one retires keys, since none read what it adopted. */
  event('LaneSynced', { ...lane, nextNonce: Count, retiresKeys: z.literal(true).optional(), ...signed }),
  /** What outside transactions did, and the nonces for which no node could say. `counted` puts them under the daily limits. */
  event('NoncesRead', {
    ...lane,
    transactions: z.array(OutsideTransaction),
    unseen: z.array(z.tuple([Count, Count])),
    counted: z.literal(true).optional(),
  }),
  /** A token's used authorizations, up to `until`, that no request signed. `counted` puts them under the daily limits. */
  event('AuthorizationsRead', {
    ...lane,
    asset: z.string(),
    used: z.array(UsedAuthorization),
    until: Time,
    counted: z.literal(true).optional(),
    incomplete: z.literal(true).optional(),
  }),
  /** Nonces adopted from outside transactions that the chain no longer shows as used. Later requests take them. */
  event('NoncesVacated', { ...lane, nextNonce: Count, nonces: z.array(Count), ...signed }),
  /** The caller of a request with no idempotency key has been told how it ended. */
  event('OutcomeReported', { fingerprint: z.string() }),
  event('GateChecked', { record: GateRecord, ...signed }),
  event('Frozen', { cause: FreezeCause, reason: z.string().optional() }),
  event('Unfrozen', signed),
  event('OperatorsFounded', { operators: z.array(z.strictObject(operator)).min(1), recoveryKey: Hex32 }),
  /** Replaces any operator of the same name, and drops their passkeys. */
  event('OperatorAdded', { ...operator, ...approved }),
  event('OperatorRemoved', { name: z.string(), ...approved }),
  event('PasskeyAdded', { passkey: Passkey, ...approved }),
  event('PasskeyRemoved', { id: z.string(), ...approved }),
  event('RecoveryCodeChanged', { recoveryKey: Hex32, ...approved }),
  event('TokenCreated', { token: ConnectToken, sealedHash: z.string(), ...approved }),
  event('TokenRevoked', { name: z.string() }),
  /** Service calls that name the grant need no further approval. */
  event('GrantGiven', { grant: z.string(), ...signed }),
  event('GrantRevoked', { grant: z.string() }),
  /** Each replaces any payee of the same name. */
  event('PayeesAdded', {
    payees: z.array(z.strictObject({ name: z.string(), address: z.string() })),
    ...approved,
  }),
  event('PayeeRemoved', { name: z.string() }),
  event('PassphraseChanged', { name: z.string() }),
  event('MasterKeyRotated', {}),
  /** They were in lines that a repair could not keep, or in a payout that lost lines may have gone on with, so any of them may have been paid. */
  event('KeysRetired', { idempotencyKeys: z.array(z.string()) }),
  event('JournalRepaired', { damagedFile: z.string().optional(), linesLost: Count, ...signed }),
  /** Written where the journal was, just before a move is tried. */
  event('JournalMoved', { to: z.enum(['postgresql', 'file']), ...signed }),
] as const;

export type Act = z.infer<(typeof ACTS)[number]>;

export const ActSchema = z.discriminatedUnion('type', ACTS);
export const TransitionSchema = z.discriminatedUnion('type', [Simulated, ...REQUEST_EVENTS]);
export type Transition = z.infer<typeof TransitionSchema>;
