import * as z from 'zod';
import { digestOf } from './digest.js';
import { PasskeyProof } from './passkey.js';

export const BaseUnits = z.string().regex(/^(0|[1-9]\d{0,99})$/);
export const Count = z.int().nonnegative();
export const Digest = z.string().regex(/^sha256:[0-9a-f]{64}$/);
export const Hex32 = z.string().regex(/^[0-9a-f]{64}$/);
export const Hex64 = z.string().regex(/^[0-9a-f]{128}$/);
export const Time = z.iso.datetime();

/** `timestamp` is in seconds. */
export const Block = z.strictObject({ number: Count, hash: z.string(), timestamp: Count });
export type Block = z.infer<typeof Block>;

/** A chain's fee fields. Only its driver knows what the names mean. */
export const Fees = z.record(z.string(), BaseUnits);
export type Fees = z.infer<typeof Fees>;

const AnyJson = z.json();

/** Zod cannot compile a schema that refers to itself, nor one that contains it, so this hides the cycle. */
export const Json = z.custom<z.infer<typeof AnyJson>>(
  (value) => typeof value === 'string' || AnyJson.safeParse(value).success,
);

/** The exact transaction, less its nonce and fees. Only its driver knows what the fields mean. */
export const Call = z.record(z.string(), Json);
export type Call = z.infer<typeof Call>;

/** What the caller asked for, in canonical spelling. `type` names the kind of write. */
export const Operation = z.object({ type: z.string() }).catchall(z.string());
export type Operation = z.infer<typeof Operation>;

/** In place of an operation's amount: all that the account holds when it is simulated. */
export const WHOLE_BALANCE = 'all';

const Sum = z.strictObject({
  /** `native`, or a token's checksummed address. */
  asset: z.string(),
  /** From the configuration or our own table, never from the token. */
  assetName: z.string().optional(),
  decimals: Count,
  amountBaseUnits: BaseUnits,
});

/** In the place of a recipient that has no address yet. */
export const NEW_CONTRACT = 'new contract';

/** In the place of the recipient of a payout's total. */
export const ALL_ROWS = 'the payees of its rows';

export const Outflow = Sum.extend({
  /**
   * An `allowance` moves nothing yet: it lets `to` take the amount later.
   * A `tolerance` is how much larger the transfer to `to` may have become by the time that it is signed.
   */
  kind: z.enum(['transfer', 'allowance', 'tolerance', 'storage_deposit', 'network_fee']),
  from: z.string(),
  to: z.string(),
  certainty: z.enum(['exact', 'maximum']),
});
export type Outflow = z.infer<typeof Outflow>;

/** A hundredth of a percent: a day's interest at 3.65% a year. */
export const DEFAULT_TOLERANCE_BPS = 1;

/** What arrives, at the signer or at the recipient of a token. Only a `minimum` is enforced on chain. */
export const Inflow = Sum.extend({
  to: z.string(),
  certainty: z.enum(['estimate', 'minimum']),
  /** For an estimate: it is not signed if less than this would then arrive. */
  leastBaseUnits: BaseUnits.optional(),
});
export type Inflow = z.infer<typeof Inflow>;

/** One transaction of a write that takes several. The `cleanup` is signed only if the `main` one is not paid. */
export const Step = z.strictObject({
  role: z.enum(['prepare', 'main', 'cleanup']),
  operation: Operation,
  call: Call,
  /** Its share of the fee ceiling. */
  ceiling: BaseUnits,
  summary: z.string(),
});
export type Step = z.infer<typeof Step>;

/** A warning about a payment, drawn from earlier requests. */
const Caution = z.strictObject({
  kind: z.enum(['repeat', 'look_alike', 'new_recipient']),
  message: z.string(),
});
export type Caution = z.infer<typeof Caution>;

/** What a simulation found that only an operator may accept. */
const Concern = z.enum(['contract_recipient', 'odd_token']);
export type Concern = z.infer<typeof Concern>;

/** One payment of a payout. */
export const Row = z.strictObject({
  /** Its invoice number. */
  idempotencyKey: z.string(),
  /** What the file calls its recipient. Nothing vouches for it. */
  name: z.string().optional(),
  memo: z.string().optional(),
  operation: Operation,
  /** The request that already had this invoice. The payout signs nothing for such a row. */
  earlier: z.string().optional(),
  /** For any other row: its part of the intent of the transfer that will pay it. */
  simulated: z
    .strictObject({
      call: Call,
      fees: Fees,
      outflows: z.array(Outflow),
      inflows: z.array(Inflow).optional(),
      completeness: z.enum(['complete', 'partial']),
      warnings: z.array(z.string()),
      concerns: z.array(Concern).optional(),
      cautions: z.array(Caution).optional(),
      summary: z.string(),
    })
    .optional(),
});
export type Row = z.infer<typeof Row>;

const Parent = z.strictObject({ of: z.string(), digest: Digest, index: Count });

/** What the journal stores as the account or the chain of a request that uses none. */
export const NONE = 'none';

/** Everything that an approval covers. Its digest is the `intentDigest`. */
export const Intent = z.strictObject({
  requestId: z.string(),
  idempotencyKey: z.string().optional(),
  memo: z.string().optional(),
  accountId: z.string(),
  chain: z.string(),
  /** The name of the connect token that asked. */
  owner: z.string().optional(),
  /** A reset chain begins a new epoch. `route` names the node that the caller chose, where callers can. */
  lane: z.strictObject({ signer: z.string(), epoch: Count, route: z.string().optional() }),
  operation: Operation,
  call: Call,
  fees: Fees,
  /** The fees of its trial: a first signature that is simulated and never broadcast. */
  trialFees: Fees.optional(),
  maxFee: BaseUnits.optional(),
  /** The `network_fee` among them is the approved ceiling. */
  outflows: z.array(Outflow),
  inflows: z.array(Inflow).optional(),
  /** In the order in which they are signed. `call` is then the main one's. */
  steps: z.array(Step).optional(),
  /** For a step: its parent request and its place there. The parent's approval covers it. */
  step: Parent.optional(),
  /** For a payout, whose `outflows` are the totals of these. */
  rows: z.array(Row).optional(),
  /** For the transfer that pays a row: its payout, whose approval covers it, and its place there. */
  payout: Parent.optional(),
  /** For a deploy that the gate binds: the code that must be READY when it is signed. */
  initcodeHash: z.string().optional(),
  completeness: z.enum(['complete', 'partial']),
  warnings: z.array(z.string()),
  concerns: z.array(Concern).optional(),
  cautions: z.array(Caution).optional(),
  summary: z.string(),
  block: Block,
  simulatedAt: Time,
  expiresAt: Time,
});
export type Intent = z.infer<typeof Intent>;

/** `publicKey` identifies the operator. It made `signature` too, unless one of their passkeys did. */
export const OperatorSignature = z.strictObject({
  operator: z.string(),
  publicKey: Hex32,
  signature: z.string().regex(/^([0-9a-f]{2}){8,1024}$/),
  passkey: PasskeyProof.optional(),
});
export type OperatorSignature = z.infer<typeof OperatorSignature>;

export const Approval = z.discriminatedUnion('by', [
  z.strictObject({ by: z.literal('caller') }),
  /** For a quorum, `cosigners` has the signatures of those who approved before. */
  OperatorSignature.extend({ by: z.literal('operator'), cosigners: z.array(OperatorSignature).optional() }),
]);
export type Approval = z.infer<typeof Approval>;

export type Approver = Approval['by'];

/** A proposal to lift the fee ceiling of a signed request. */
export const Raise = z.strictObject({
  intentDigest: Digest,
  ceiling: BaseUnits,
  purpose: z.enum(['bump', 'cancel']),
  /** The key of the call that proposed the raise. */
  idempotencyKey: z.string().optional(),
  expiresAt: Time,
});
export type Raise = z.infer<typeof Raise>;

export const Purpose = z.enum(['original', 'bump', 'cancel']);
export type Purpose = z.infer<typeof Purpose>;

export const intentDigest = (intent: Intent): string => digestOf('intent', intent);

export const raiseDigest = (raise: Raise): string => digestOf('ceiling', raise);

/** What makes two calls "the same request": the caller's fields, and nothing read from the chain. */
export function fingerprint(
  asked: Pick<Intent, 'accountId' | 'chain' | 'operation' | 'maxFee' | 'memo' | 'owner'>,
): string {
  const { accountId, chain, operation, maxFee, memo, owner } = asked;
  return digestOf('request', { accountId, chain, operation, maxFee, memo, owner });
}

/** An asset's key in policy and spending: an address in lower case, or any other name unchanged. */
export const assetKey = (asset: string): string => (asset.startsWith('0x') ? asset.toLowerCase() : asset);

/** All that leaves, or may be taken under an allowance, but the fee. */
export const transfersOf = (intent: Pick<Intent, 'outflows'>): Outflow[] =>
  intent.outflows.filter((outflow) => outflow.kind !== 'network_fee');

/** Whom it pays or calls, if anybody. */
export const recipientOf = ({
  operation,
  outflows,
}: {
  operation: Operation;
  outflows: readonly Pick<Outflow, 'kind' | 'to'>[];
}): string | undefined =>
  operation.to ?? outflows.find(({ kind }) => kind === 'transfer' || kind === 'allowance')?.to;

const NO_FEE: Outflow = {
  kind: 'network_fee',
  asset: 'native',
  decimals: 0,
  amountBaseUnits: '0',
  from: '',
  to: '',
  certainty: 'exact',
};

/** A call to a service and a signed message cost no fee. */
export const feeOf = ({ outflows }: Pick<Intent, 'outflows'>): Outflow =>
  outflows.find(({ kind }) => kind === 'network_fee') ?? NO_FEE;
