import { parseRecipient } from '../../chains/evm/address.js';
import { domainMismatch, hasDomain, readDomainSeparator } from '../../chains/evm/authorizations.js';
import { isNonceSpent } from '../../chains/evm/message-outcome.js';
import { type Permission, permissionIn } from '../../chains/evm/messages.js';
import { isDelegation, type Node, readCode } from '../../chains/evm/node.js';
import { blockOf } from '../../chains/evm/schemas.js';
import { formatAsset, formatFlow, readAsset, readBalance } from '../../chains/evm/tokens.js';
import { UNLIMITED } from '../../core/amounts.js';
import { invalidArgument } from '../../core/errors.js';
import type { Outflow } from '../../core/intent.js';
import { chainSeconds, type TypedData } from '../../core/message.js';
import type { Drafting, MessageDraft } from '../../engine/index.js';

const MAX_TOKENS = 16;

/** Which kind of write some typed data is. */
export function kindOfTypedData(typedData: TypedData): string {
  const kind = permissionIn(typedData)?.kind;
  return kind ? { transfer: 'sign_payment', allowance: 'sign_allowance' }[kind] : 'sign_typed_data';
}

/** Undefined for a time so far off that it means "never". */
function timeOf(seconds: bigint | undefined): string | undefined {
  const date = new Date(Number(seconds) * 1000);
  return date.getUTCFullYear() < 9999 ? date.toISOString() : undefined;
}

function summaryOf(permission: Permission, outflows: Outflow[], signer: string, chain: string): string {
  const { standard, to, deadFrom } = permission;
  const sums = outflows
    .map((flow) =>
      BigInt(flow.amountBaseUnits) < UNLIMITED
        ? formatFlow(flow)
        : `an unlimited amount of ${formatAsset(flow)}`,
    )
    .join(' and ');
  const act =
    standard === 'EIP-3009'
      ? `Pay ${sums} from ${signer} to ${to}`
      : `Let ${to} take up to ${sums} from ${signer}`;
  const deadline = timeOf(deadFrom);
  return `${act} on ${chain}, by a signature (${standard}) that can be submitted ${deadline ? `before ${deadline}` : 'at any time'}.`;
}

/** The check that a transfer makes too: funds that are sent to a contract may be stuck there. */
async function isUnlistedContract(node: Node, to: string, isListed: Drafting['isListed']): Promise<boolean> {
  const code = await readCode(node, to);
  return code !== '0x' && !isDelegation(code) && !isListed?.(to);
}

async function draftPermission(
  node: Node,
  { signer, isListed }: Drafting,
  typedData: TypedData,
  permission: Permission,
): Promise<MessageDraft> {
  const { standard, contract, owner = signer, kind, to, amounts } = permission;
  const { id: chain, chainId, clock } = node.network;
  const fault =
    (owner !== signer && `it is for ${owner}, and this account is ${signer}`) ||
    ((amounts.length === 0 || amounts.length > MAX_TOKENS) && `it must name 1 to ${MAX_TOKENS} tokens`) ||
    (amounts.some(({ asset }) => asset === to) && "it is for the token's own contract") ||
    (permission.deadFrom <= chainSeconds(blockOf(node.head), clock.now()) && 'its deadline has passed');
  if (fault) throw invalidArgument(`This ${standard} message is not signed: ${fault}.`);
  if (kind === 'transfer') parseRecipient(to, chainId, 'The payee');
  const [isToContract, separator, isSpent, held] = await Promise.all([
    kind === 'transfer' && isUnlistedContract(node, to, isListed),
    readDomainSeparator(node, contract),
    isNonceSpent(node, permission, signer),
    Promise.all(
      amounts.map(async ({ asset, amountBaseUnits }) => {
        const [token, balance] = await Promise.all([
          readAsset(node, asset),
          readBalance(node, asset, signer),
        ]);
        const outflow: Outflow = {
          ...token,
          kind,
          from: signer,
          to,
          amountBaseUnits,
          certainty: standard === 'EIP-3009' ? 'exact' : 'maximum',
        };
        return { outflow, balance };
      }),
    ),
  ]);
  if (!hasDomain(typedData, separator)) throw domainMismatch(contract, chain);
  if (isSpent !== false)
    throw invalidArgument(
      `This ${standard} message is not signed: ${isSpent ? 'its nonce is already spent on chain' : `${contract} does not tell its nonces`}.`,
    );
  const outflows = held.map(({ outflow }) => outflow);
  const check = (holder: string | undefined) => {
    if (holder)
      throw invalidArgument(
        `This ${standard} message is not signed: its nonce is in another signature of this account.`,
        'If it is the same payment, use its idempotency key. Otherwise choose another nonce.',
      );
  };
  return {
    message: { typedData },
    outflows,
    balances: Object.fromEntries(held.map(({ outflow, balance }) => [outflow.asset, balance])),
    summary: summaryOf(permission, outflows, signer, chain),
    warnings:
      kind === 'allowance'
        ? [
            `Once it is submitted, the allowance lasts until ${timeOf(permission.allowanceEnds) ?? 'it is revoked'}.`,
          ]
        : [],
    concerns: isToContract ? ['contract_recipient'] : undefined,
    // A permit's nonce is not checked for reuse: they are sequential, so one that replaces an unused permit has the same nonce.
    nonce: kind === 'transfer' ? { value: amounts[0]?.nonce ?? '', check } : undefined,
  };
}

export async function draftTypedData(
  node: Node,
  drafting: Drafting,
  typedData: TypedData,
): Promise<MessageDraft> {
  const permission = permissionIn(typedData);
  if (permission) return draftPermission(node, drafting, typedData, permission);
  const { primaryType, domain } = typedData;
  return {
    message: { typedData },
    summary: `Sign typed data of the type ${primaryType} as ${drafting.signer}.`,
    warnings: [
      'Waybill does not know this type. The signature may move funds, and no limit counts it.',
      ...(domain.chainId === undefined ? ['It names no chain, so it may hold on every chain.'] : []),
    ],
  };
}
