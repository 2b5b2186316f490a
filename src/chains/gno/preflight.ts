import type { Codec } from '../../core/codec.js';
import type { Reading, Revalidation, Simulation, ToSimulate } from '../../core/driver.js';
import { invalidArgument, WaybillError } from '../../core/errors.js';
import { assertFreshBlock } from '../../core/freshness.js';
import type { Fees, Intent, Outflow } from '../../core/intent.js';
import { NOTHING_SIGNED } from '../../core/next-step.js';
import type { Details } from '../../core/outcomes.js';
import { excerpt } from '../../core/text.js';
import { publicKeyOf } from './address.js';
import { DEFAULT_MAX_DEPOSIT, estimated, measured } from './bounds.js';
import { bodyOf, feesOf, type GnoCall, gasFeeOf, gnoCall, LIGHT_GAS } from './codec.js';
import { type Coins, UGNOT, ugnot } from './coins.js';
import { gnoHint } from './errors.js';
import { isUnverified, refusal } from './failures.js';
import { depositOf, mostGasOf, quote } from './gas.js';
import type { HandoverKind, SignedKind } from './kinds.js';
import { assetOf, carriesCode, sentBy } from './messages.js';
import { type Node, readSigner, type SignerState } from './node.js';
import { parkedError, termsFor } from './permissions.js';
import type { Execution } from './results.js';
import { partsOf } from './signer.js';
import { encodeTransaction } from './wire.js';

const SCRIPT_WARNING =
  "A script acts with the account's full authority. Policy judges the coins that it moves in its last simulation, and it may move more in its block.";
// Half as much again in base64 is the most that a node takes in one request.
const MAX_TRANSACTION_BYTES = 740_000;

async function readAccount(node: Node, signer: string): Promise<Reading & SignerState & { coins: Coins }> {
  const { chain, blocksOnDemand, head, observedAt, genesis, client } = node;
  assertFreshBlock({ id: chain, blocksOnDemand }, head, node.clock.now());
  const [state, coins] = await Promise.all([
    readSigner(node, signer),
    client.balances(partsOf(signer).owner),
  ]);
  const balances = Object.fromEntries([...coins].map(([denom, amount]) => [assetOf(denom).asset, amount]));
  return { block: head, observedAt, genesis, ...state, balances, coins };
}

/** It carries no signature, so nothing that could be broadcast leaves before approval. Undefined if the node wants one. */
async function dryRun({ client }: Node, call: GnoCall, fees: Fees): Promise<Execution | undefined> {
  const { message, publicKey, sessionAddress } = call;
  const placeholder = { publicKey, signature: new Uint8Array(64), sessionAddress };
  const bytes = encodeTransaction(bodyOf(message, fees), placeholder);
  if (bytes.length > MAX_TRANSACTION_BYTES) {
    throw invalidArgument(
      `The transaction would be ${bytes.length} bytes, and a node takes ${MAX_TRANSACTION_BYTES}.`,
      'Split it into smaller packages or calls.',
    );
  }
  const execution = await client.simulate(bytes);
  if (!execution.error) return execution;
  if (carriesCode(message) && isUnverified(execution)) return undefined;
  const parked = message['@type'] === '/vm.m_call' && (await parkedError(client, message.pkg_path));
  throw parked || refusal(execution);
}

export function detailsOf({ data, gasUsed, events }: Execution): Details {
  return { result: excerpt(data.toString()), gasUsed: `${gasUsed}`, events: excerpt(JSON.stringify(events)) };
}

function unknownSigner(signer: string): WaybillError {
  const { owner, session } = partsOf(signer);
  if (session)
    return new WaybillError('authentication_required', {
      message: 'The session is not on chain.',
      hint: gnoHint`Propose one with ${'gno_session_propose'}.`,
    });
  return new WaybillError('insufficient_funds', {
    message: `${owner} has never received coins on this chain.`,
    hint: gnoHint`Fund it, for example with ${'gno_faucet_fund'}.`,
    address: owner,
  });
}

export async function simulate(
  node: Node,
  codec: Codec,
  kind: SignedKind,
  { signer, operation, options, feeBudget }: ToSimulate,
): Promise<Simulation> {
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
  const draft = (maxDeposit: bigint) => {
    const { message, does } = kind.build(operation, {
      owner,
      coins,
      sendFee: codec.worstCaseFee({}, priced(LIGHT_GAS)),
      maxDeposit: ugnot(maxDeposit),
      attachment: options.attachment ?? '',
    });
    const publicKey = publicKeyOf(Buffer.from(options.publicKey ?? '', 'hex'));
    const asSession = session && { sessionAddress: session };
    return { does, call: { accountNumber: `${accountNumber}`, publicKey, ...asSession, message } };
  };

  const givenDeposit = operation.maxDeposit === undefined ? undefined : BigInt(operation.maxDeposit);
  const mostGas = mostGasOf(blockGas);
  // With a fee of zero, the simulation would leave out the gas of paying it.
  const trialFees = feesOf(mostGas, 1n);
  const rough = draft(givenDeposit ?? DEFAULT_MAX_DEPOSIT).call;
  const ran = await dryRun(node, rough, trialFees);
  const runsCode = rough.message['@type'] !== '/bank.MsgSend';
  const given = { owner, mostGas, givenDeposit };
  const { gas, maxDeposit, transfers, warnings } = ran
    ? measured(ran, rough.message, given)
    : await estimated(node.client, rough.message, given, {
        balance: coins.get(UGNOT) ?? 0n,
        price,
        feeBudget,
      });
  const { call, does } = draft(maxDeposit);
  const fees = priced(runsCode ? gas : LIGHT_GAS);
  // The fee counts against a session's limit, and the first run paid next to none.
  if (session && ran) await dryRun(node, call, fees);
  const isScript = rough.message['@type'] === '/vm.m_run';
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
    trialFees: ran ? undefined : trialFees,
    fixedFee: kind.fixedFee,
    transfers: [...transfers, ...(runsCode ? [deposit] : [])],
    completeness: isScript ? 'partial' : 'complete',
    warnings: isScript ? [...warnings, SCRIPT_WARNING] : warnings,
    description: `${does} as ${owner}${session ? `, through session ${session},` : ''} on ${node.chain}.`,
    details: ran
      ? { ...detailsOf(ran), deposit: `${depositOf(ran)}` }
      : { gasUsed: '0', deposit: `${maxDeposit}` },
  };
}

export async function revalidate(node: Node, intent: Intent): Promise<Revalidation> {
  const call = gnoCall(intent.call);
  const { trialFees, fees, lane } = intent;
  const [ran, { accountNumber, coins: _coins, remaining, ...reading }, price] = await Promise.all([
    dryRun(node, call, trialFees ?? fees),
    readAccount(node, lane.signer),
    node.client.gasPrice(),
    trialFees && termsFor(node.client, call.message, partsOf(lane.signer).owner),
  ]);
  if (`${accountNumber}` !== call.accountNumber) throw unknownSigner(lane.signer);
  if (!ran && !trialFees) {
    throw new WaybillError('effects_changed', {
      message: 'The node no longer runs this without a signature.',
      hint: [NOTHING_SIGNED, 'Repeat the call with the same idempotency_key.'],
    });
  }
  // Until its trial has told more, it must at least be able to pay for a cancel.
  const least = trialFees ? quote(LIGHT_GAS, price).market : fees;
  const sent = sentBy(call.message, '').find(({ asset }) => asset === 'native')?.amountBaseUnits;
  const draws = gasFeeOf(least) + BigInt(sent ?? 0) + (ran ? depositOf(ran) : 0n);
  return {
    ...reading,
    allowance: remaining === undefined ? undefined : { remaining, draws },
    minimumFee: gasFeeOf(quote(BigInt(least.gasWanted ?? 0), price).floor),
  };
}

/** A handover costs this account nothing. Its simulation only records the balance beforehand. */
export async function simulateHandover(node: Node, signer: string, kind: HandoverKind): Promise<Simulation> {
  const { accountNumber: _number, coins, ...reading } = await readAccount(node, signer);
  const { owner, session } = partsOf(signer);
  return {
    ...reading,
    call: { balanceBefore: `${coins.get(UGNOT) ?? 0n}` },
    fees: {},
    transfers: [],
    completeness: 'complete',
    warnings: [],
    description: `${kind.describe(owner, session)} on ${node.chain}.`,
  };
}
