import { decodeAbiParameters, encodeFunctionData, parseAbi } from 'viem/utils';
import { parseRecipient } from '../../chains/evm/address.js';
import {
  domainMismatch,
  hasDomain,
  isAuthorizationSpent,
  readDomainSeparator,
} from '../../chains/evm/authorizations.js';
import { run } from '../../chains/evm/execution.js';
import { AUTHORIZATION_FIELDS, fieldsIn } from '../../chains/evm/messages.js';
import type { Node } from '../../chains/evm/node.js';
import { blockOf, Data } from '../../chains/evm/schemas.js';
import { formatSum, readAsset, readBalance } from '../../chains/evm/tokens.js';
import { RpcError } from '../../chains/rpc/faults.js';
import { parseAmount } from '../../core/amounts.js';
import { canonicalJson } from '../../core/digest.js';
import { WaybillError } from '../../core/errors.js';
import type { Operation } from '../../core/intent.js';
import { chainSeconds, LONGEST_AUTHORIZATION_SECONDS, type TypedData } from '../../core/message.js';
import { ASK_AGAIN, NOTHING_SIGNED } from '../../core/next-step.js';
import { type MessageDraft, trimKey } from '../../engine/index.js';
import type { Context } from '../../tools/tool.js';
import type { Payable } from './offers/choose.js';

const abi = parseAbi(['function name() view returns (string)', 'function version() view returns (string)']);
const DOMAIN_FIELDS = fieldsIn('string name,string version,uint256 chainId,address verifyingContract');
// A facilitator refuses an authorization that has under six seconds left.
const SHORTEST_SECONDS = 15;
const MAX_ENVELOPE_CHARS = 48 * 1024;

async function readText(
  node: Node,
  to: string,
  functionName: 'name' | 'version',
): Promise<string | undefined> {
  const answer = await run(node, 'eth_call', Data, { to, data: encodeFunctionData({ abi, functionName }) });
  try {
    return answer instanceof RpcError
      ? undefined
      : decodeAbiParameters([{ type: 'string' }], answer)[0].slice(0, 64);
  } catch {
    return undefined;
  }
}

/** MPP does not give a token's domain. Most tokens with no `version()` have version 1. */
async function readDomain(node: Node, token: string) {
  const [name = '', version = '1'] = await Promise.all([
    readText(node, token, 'name'),
    readText(node, token, 'version'),
  ]);
  return { name, version };
}

function nonceTaken(hasSellersNonce: boolean, holder: string | undefined): WaybillError {
  if (hasSellersNonce)
    return new WaybillError('challenge_reused', {
      message: "The seller's challenge has been answered before.",
      hint: [NOTHING_SIGNED, ASK_AGAIN],
    });
  const where = holder?.startsWith('0x') ? `, in ${holder}` : '';
  return new WaybillError('idempotency_key_retired', {
    message: `This account's authorization for this key is already spent on chain${where}, by a purchase that the journal does not have.`,
    hint: [
      NOTHING_SIGNED,
      'It was most likely paid before a restore, and its response is lost. A new key would pay again.',
    ],
  });
}

export interface Purchase {
  accountId: string;
  offer: Payable;
  idempotencyKey: string;
  maxAmount: string;
  operation: Operation;
}

/** Drafts the authorization for an offer, once the chain has confirmed its token's domain. */
export async function draftPurchase(
  context: Context,
  purchase: Purchase,
  node: Node,
  signer: string,
): Promise<MessageDraft> {
  const { engine, actor, web } = context;
  const { accountId, offer, idempotencyKey, maxAmount, operation } = purchase;
  const { chain, terms } = offer;
  const { asset, amountBaseUnits } = terms;
  const { chainId } = node.network;
  const to = parseRecipient(terms.to, chainId, "The seller's address");
  // The nonce and the payment id are derived from the idempotency key, so they are the same after any crash or restore.
  const derived = (what: string) =>
    engine.custody.keyedHash(
      accountId,
      engine.driver(chain).info,
      canonicalJson([what, actor.token ?? null, trimKey(idempotencyKey)]),
    );
  const nonce = terms.nonce ?? `0x${await derived('nonce')}`;
  const envelope = terms.envelope(signer, `pay_${await derived('payment identifier')}`);
  const [token, balance, separator, isSpent, named] = await Promise.all([
    readAsset(node, asset),
    readBalance(node, asset, signer),
    readDomainSeparator(node, asset),
    isAuthorizationSpent(node, asset, signer, nonce),
    terms.domain ?? readDomain(node, asset),
  ]);

  const price = formatSum(token, amountBaseUnits);
  if (BigInt(amountBaseUnits) > parseAmount(maxAmount, token.decimals, 'maxAmount')) {
    throw new WaybillError('price_above_max', {
      message: `The price is ${price}, which is above the ${maxAmount} that this call allows.`,
      hint: [
        NOTHING_SIGNED,
        'If that price is acceptable, ask again with a higher maximum and the same idempotency key.',
      ],
    });
  }
  const now = chainSeconds(blockOf(node.head), engine.clock.now());
  const lasts = Math.min(
    Math.max(Math.floor(terms.lasts ?? Infinity), SHORTEST_SECONDS),
    LONGEST_AUTHORIZATION_SECONDS,
  );
  const validBefore = Math.min(now + lasts, terms.endsAt ?? Infinity);
  const fault =
    (isSpent === undefined && `${asset} does not take EIP-3009 authorizations`) ||
    (to === asset && "it would pay the token's own contract") ||
    (validBefore <= now && 'it has expired') ||
    (JSON.stringify(envelope).length > MAX_ENVELOPE_CHARS && 'it is too long to send back');
  if (fault)
    throw new WaybillError('offer_unsupported', {
      message: `The offer cannot be paid: ${fault}.`,
      hint: NOTHING_SIGNED,
    });

  const typedData: TypedData = {
    domain: { ...named, chainId: `${chainId}`, verifyingContract: asset },
    types: { EIP712Domain: DOMAIN_FIELDS, TransferWithAuthorization: AUTHORIZATION_FIELDS },
    primaryType: 'TransferWithAuthorization',
    message: { from: signer, to, value: amountBaseUnits, validAfter: '0' },
  };
  if (!hasDomain(typedData, separator)) throw domainMismatch(asset, chain);

  return {
    message: { typedData, hasBlanks: true },
    blanks: { validBefore },
    envelope,
    outflows: [{ ...token, kind: 'transfer', from: signer, to, amountBaseUnits, certainty: 'exact' }],
    balances: { [asset]: balance },
    summary: `Pay ${price} from ${signer} to ${to} on ${chain}, for ${operation.method} ${operation.origin}${operation.path}.`,
    sendingMs: web.timeoutMs,
    nonce: {
      value: nonce,
      check(holder) {
        if (isSpent || holder) throw nonceTaken(terms.nonce !== undefined, holder);
      },
    },
  };
}
