import { max, min } from '../../core/amounts.js';
import type { Codec } from '../../core/codec.js';
import type { Reading, Revalidation, Setting, Simulation } from '../../core/driver.js';
import { WaybillError } from '../../core/errors.js';
import { assertFreshBlock } from '../../core/freshness.js';
import type { Fees, Intent, Operation, Outflow } from '../../core/intent.js';
import type { Details } from '../../core/outcomes.js';
import { excerpt } from '../../core/text.js';
import { publicKeyOf } from './address.js';
import { bodyOf, feesOf, type GnoCall, gnoCall } from './codec.js';
import { type Coins, formatCoins, UGNOT, ugnot } from './coins.js';
import { refusal } from './failures.js';
import { depositOf, LIGHT_GAS, quote } from './gas.js';
import { assetOf, messageOf, notOffered, SIGNED_KINDS, sentBy } from './messages.js';
import { type Node, readSigner, type Standing } from './node.js';
import type { Execution } from './results.js';
import { partsOf } from './signer.js';
import { encodeTransaction } from './wire.js';

const SIMULATION_GAS = 1_000_000_000n;
const DEFAULT_MAX_DEPOSIT = 10_000_000n;
// Room for 500 bytes that the simulation did not see, as when other calls land first.
const DEPOSIT_MARGIN = 50_000n;
// Half as much again in base64 is the most that a node takes in one request.
const MAX_TRANSACTION_BYTES = 740_000;

export async function readAccount(
  node: Node,
  signer: string,
): Promise<Reading & Standing & { coins: Coins }> {
  assertFreshBlock(node.chain, node.head, node.clock.now());
  const [standing, coins] = await Promise.all([
    readSigner(node, signer),
    node.client.balances(partsOf(signer).owner),
  ]);
  const balances = Object.fromEntries([...coins].map(([denom, amount]) => [assetOf(denom).asset, amount]));
  return {
    block: node.head,
    observedAt: node.observedAt,
    genesis: node.genesis,
    ...standing,
    balances,
    coins,
  };
}

/** A simulation checks no signature, so nothing that could be broadcast leaves before approval. */
async function rehearse(
  { client }: Node,
  { message, publicKey, sessionAddress }: GnoCall,
  fees: Fees,
): Promise<Execution> {
  const bytes = encodeTransaction(bodyOf(message, fees), {
    publicKey,
    signature: new Uint8Array(64),
    sessionAddress,
  });
  if (bytes.length > MAX_TRANSACTION_BYTES) {
    throw new WaybillError('invalid_arguments', {
      message: `The transaction would be ${bytes.length} bytes, and a node takes ${MAX_TRANSACTION_BYTES}.`,
      hint: 'Split it into smaller packages or calls.',
    });
  }
  const execution = await client.simulate(bytes);
  if (execution.error) throw refusal(execution);
  return execution;
}

export function detailsOf(execution: Execution): Details {
  const { data, gasUsed, events } = execution;
  return { result: excerpt(data.toString()), gasUsed: `${gasUsed}`, events: excerpt(JSON.stringify(events)) };
}

function unknownSigner(signer: string): WaybillError {
  const { owner, session } = partsOf(signer);
  if (session)
    return new WaybillError('authentication_required', {
      message: 'The session is not on chain.',
      hint: 'Propose one with gno_session_propose.',
    });
  return new WaybillError('insufficient_funds', {
    message: `${owner} has never received coins on this chain.`,
    hint: 'Fund it, for example with gno_faucet_fund.',
    address: owner,
  });
}

/** A sweep is a send of everything but its own fee. */
function asSend({ to = '' }: Operation, coins: Coins, fee: bigint): Operation {
  const left = (coins.get(UGNOT) ?? 0n) - fee;
  const swept = new Map([...coins, [UGNOT, left] as const].filter(([denom]) => denom !== UGNOT || left > 0n));
  if (left >= 0n && swept.size > 0) return { type: 'gno_send', to, send: formatCoins(swept) };
  throw new WaybillError('insufficient_funds', {
    message: `The key holds no more than the fee of ${ugnot(fee)} for sweeping it.`,
    hint: 'Delete it with force.',
  });
}

export async function simulate(
  node: Node,
  codec: Codec,
  asked: { signer: string; operation: Operation; setting: Setting; feeBudget?: bigint },
): Promise<Simulation> {
  const { signer, setting, feeBudget } = asked;
  const { owner, session } = partsOf(signer);
  const [{ accountNumber, coins, ...reading }, price, blockGas] = await Promise.all([
    readAccount(node, signer),
    node.client.gasPrice(),
    node.client.maxGas(),
  ]);
  if (accountNumber === undefined) throw unknownSigner(signer);
  const priced = (gasWanted: bigint) => {
    const { floor, market } = quote(gasWanted, price);
    return feeBudget === undefined ? market : codec.fit({}, floor, market, feeBudget);
  };
  const isSweep = asked.operation.type === 'gno_sweep';
  const operation = isSweep
    ? asSend(asked.operation, coins, codec.worstCaseFee({}, priced(LIGHT_GAS)))
    : asked.operation;
  const draft = (maxDeposit: bigint) => {
    const { message, does } = messageOf(operation, {
      owner,
      maxDeposit: ugnot(maxDeposit),
      attachment: setting.attachment ?? '',
    });
    const publicKey = publicKeyOf(Buffer.from(setting.publicKey ?? '', 'hex'));
    return {
      does,
      call: {
        accountNumber: `${accountNumber}`,
        publicKey,
        ...(session && { sessionAddress: session }),
        message,
      },
    };
  };

  const mostDeposit = BigInt(operation.maxDeposit ?? DEFAULT_MAX_DEPOSIT);
  const mostGas = min(SIMULATION_GAS, blockGas > 0n ? blockGas : undefined);
  // With a fee of zero, the simulation would leave out the gas of paying it.
  const trial = await rehearse(node, draft(mostDeposit).call, feesOf(mostGas, 1n));
  const maxDeposit = operation.maxDeposit
    ? mostDeposit
    : min(2n * depositOf(trial) + DEPOSIT_MARGIN, mostDeposit);
  const { call, does } = draft(maxDeposit);
  const runsCode = call.message['@type'] !== '/bank.MsgSend';
  const fees = priced(runsCode ? min(max((trial.gasUsed * 3n) / 2n, LIGHT_GAS), mostGas) : LIGHT_GAS);
  // The fee counts against a session's limit, and the trial paid next to none.
  if (session) await rehearse(node, call, fees);
  const deposit: Outflow = {
    kind: 'storage_deposit',
    from: owner,
    to: 'storage',
    ...assetOf(UGNOT),
    amountBaseUnits: `${maxDeposit}`,
    certainty: 'maximum',
  };
  return {
    ...reading,
    call,
    fees,
    fixedFee: isSweep,
    transfers: [...sentBy(call.message, owner), ...(runsCode ? [deposit] : [])],
    completeness: operation.type === 'gno_run' ? 'partial' : 'complete',
    warnings:
      operation.type === 'gno_run'
        ? [
            "A script acts with the account's full authority. Coins that it moves by itself are not among the outflows.",
          ]
        : [],
    description: `${does} as ${owner}${session ? `, through session ${session},` : ''} on ${node.chain}.`,
    details: { ...detailsOf(trial), deposit: `${depositOf(trial)}` },
  };
}

export async function revalidate(node: Node, intent: Intent): Promise<Revalidation> {
  if (!SIGNED_KINDS.includes(intent.operation.type)) throw notOffered();
  const call = gnoCall(intent.call);
  const [trial, { accountNumber, coins: _coins, remaining, ...reading }, price] = await Promise.all([
    rehearse(node, call, intent.fees),
    readAccount(node, intent.lane.signer),
    node.client.gasPrice(),
  ]);
  if (`${accountNumber}` !== call.accountNumber) throw unknownSigner(intent.lane.signer);
  const sent = sentBy(call.message, '').find(({ asset }) => asset === 'native')?.amountBaseUnits;
  const draws = BigInt(intent.fees.gasFee ?? 0) + BigInt(sent ?? 0) + depositOf(trial);
  return {
    ...reading,
    allowance: remaining === undefined ? undefined : { remaining, draws },
    minimumFee: BigInt(quote(BigInt(intent.fees.gasWanted ?? 0), price).floor.gasFee ?? 0),
  };
}
