import type { Hex } from 'viem';
import { hashMessage, hashTypedData } from 'viem/utils';
import { max } from '../../core/amounts.js';
import type { Intent } from '../../core/intent.js';
import { type Message, messageIn, type TypedData } from '../../core/message.js';

export const PERMIT2 = '0x000000000022D473030F116dDEE9F6B43aC78BA3';

const AUTHORIZATION =
  'address from,address to,uint256 value,uint256 validAfter,uint256 validBefore,bytes32 nonce';
const PERMIT = 'address owner,address spender,uint256 value,uint256 nonce,uint256 deadline';
const PERMIT_DETAILS = 'address token,uint160 amount,uint48 expiration,uint48 nonce';
const TOKEN_PERMISSIONS = 'address token,uint256 amount';
const PERMIT2_ALLOWANCE =
  /^Permit(Single\(PermitDetails|Batch\(PermitDetails\[\]) details,address spender,uint256 sigDeadline\)$/;
// The witness is the spender's own data, and does not change what Permit2 lets it take.
const PERMIT2_TRANSFER =
  /^Permit(Batch)?(Witness)?TransferFrom\(TokenPermissions(\[\])? permitted,address spender,uint256 nonce,uint256 deadline(,[^,]+)?\)$/;

export const fieldsIn = (list: string) =>
  list.split(',').map((field) => ({ name: field.split(' ')[1] ?? '', type: field.split(' ')[0] ?? '' }));

export const AUTHORIZATION_FIELDS = fieldsIn(AUTHORIZATION);

export const hashOfMessage = ({ text = '', typedData }: Message): Hex =>
  typedData ? hashTypedData(typedData as Parameters<typeof hashTypedData>[0]) : hashMessage(text);

/** What typed data of a known type lets its holder do. */
export interface Permission {
  standard: 'EIP-3009' | 'EIP-2612' | 'Permit2 allowance' | 'Permit2 transfer';
  /** The contract that takes the signature. */
  contract: string;
  /** Permit2 names none: its owner is whoever signs. */
  owner?: string;
  kind: 'transfer' | 'allowance';
  to: string;
  amounts: { asset: string; amountBaseUnits: string; nonce: string }[];
  /** The first second at which it can no longer be used. */
  deadFrom: bigint;
  /** The first second at which the allowance that it grants has ended, if it ever does. */
  allowanceEnds?: bigint;
}

type Fields = Record<string, string | undefined>;

/** Undefined unless it has one of the known types in full, and is bound to a chain and a contract. */
export function permissionIn({ domain, types, primaryType, message }: TypedData): Permission | undefined {
  const listOf = (name: string) => types[name]?.map((field) => `${field.type} ${field.name}`).join();
  const isHashed = (field: string) => listOf('EIP712Domain')?.split(',').includes(field);
  if (!isHashed('uint256 chainId') || !isHashed('address verifyingContract')) return undefined;
  const [contract, whole] = [String(domain.verifyingContract), `${primaryType}(${listOf(primaryType)})`];
  const { from, to = '', owner, spender = '', value = '', nonce = '', ...times } = message as Fields;
  const amounts = [{ asset: contract, amountBaseUnits: value, nonce }];
  const after = (deadline = '0') => BigInt(deadline) + 1n;
  const many = (items: unknown) =>
    ([items].flat() as Fields[]).map((each) => ({
      asset: each.token ?? '',
      amountBaseUnits: each.amount ?? '',
      nonce: each.nonce ?? nonce,
    }));

  if (['Transfer', 'Receive'].some((verb) => whole === `${verb}WithAuthorization(${AUTHORIZATION})`))
    return {
      standard: 'EIP-3009',
      contract,
      owner: from,
      kind: 'transfer',
      to,
      amounts,
      deadFrom: BigInt(times.validBefore ?? 0),
    };
  if (whole === `Permit(${PERMIT})`)
    return {
      standard: 'EIP-2612',
      contract,
      owner,
      kind: 'allowance',
      to: spender,
      amounts,
      deadFrom: after(times.deadline),
    };
  if (contract !== PERMIT2) return undefined;
  if (PERMIT2_ALLOWANCE.test(whole) && listOf('PermitDetails') === PERMIT_DETAILS)
    return {
      standard: 'Permit2 allowance',
      contract,
      kind: 'allowance',
      to: spender,
      amounts: many(message.details),
      deadFrom: after(times.sigDeadline),
      allowanceEnds: ([message.details].flat() as Fields[]).reduce(
        (last, each) => max(last, after(each.expiration)),
        0n,
      ),
    };
  if (PERMIT2_TRANSFER.test(whole) && listOf('TokenPermissions') === TOKEN_PERMISSIONS)
    return {
      standard: 'Permit2 transfer',
      contract,
      kind: 'transfer',
      to: spender,
      amounts: many(message.permitted),
      deadFrom: after(times.deadline),
    };
  return undefined;
}

/** Whether a request's outflows are exactly what its typed data permits, on its chain and from its account. */
export function listsWhatItPermits(intent: Intent, kind: Permission['kind']): boolean {
  const { typedData } = messageIn(intent);
  const permission = typedData && permissionIn(typedData);
  if (permission?.kind !== kind || intent.chain !== `eip155:${typedData?.domain.chainId}`) return false;
  const { signer } = intent.lane;
  const permitted = permission.amounts.map(({ asset, amountBaseUnits }) => [
    kind,
    signer,
    permission.to,
    asset,
    amountBaseUnits,
  ]);
  const listed = intent.outflows.map(({ kind, from, to, asset, amountBaseUnits }) => [
    kind,
    from,
    to,
    asset,
    amountBaseUnits,
  ]);
  return (permission.owner ?? signer) === signer && listed.length > 0 && `${listed}` === `${permitted}`;
}
