import { getAddress } from 'viem/utils';
import { WaybillError } from '../../core/errors.js';
import { type Inflow, type Intent, NEW_CONTRACT, type Outflow } from '../../core/intent.js';
import { LIMITS } from '../../core/limits.js';
import { NOTHING_SIGNED } from '../../core/next-step.js';
import { coinBalance, type Read, runBlock } from './block-run.js';
import type { CallData } from './call.js';
import {
  decodeTokenCall,
  erc20,
  isLogged,
  isRefusal,
  movementsIn,
  movesOtherProperty,
  type TokenMovement,
  withoutValue,
} from './erc20.js';
import { execute, failedRun } from './execution.js';
import {
  allowanceRead,
  balanceRead,
  changeIn,
  decimalsRead,
  flowsOf,
  grantsIn,
  hasActed,
  type Leaving,
  outflowsOf,
  UNKNOWN,
} from './flows.js';
import { NATIVE } from './native.js';
import { type Node, readCode } from './node.js';
import { Data } from './schemas.js';
import { type Asset, COIN, readWord, tokenOf } from './tokens.js';

interface Watch {
  /** Watched whatever the logs say. Those that are called or that log a movement are watched anyway. */
  tokens?: readonly string[];
  /** Another address whose gains are wanted among the inflows. */
  payee?: string;
  /** If set, a token that does what is asked but returns false or logs nothing is reported and not refused. */
  acceptsOddities?: boolean;
}

export interface Effects {
  completeness: Intent['completeness'];
  /** What each call used. Undefined if the node lacks `eth_simulateV1`: then only the first was run. */
  gasUsed: bigint[] | undefined;
  /** Transfers by asset and recipient, and each allowance that was granted and is still in place at the end. */
  outflows: Outflow[];
  inflows: Inflow[];
  /** The sender's, before the calls, for each token that is watched. */
  balances: Record<string, bigint>;
  warnings: string[];
  /** The tokens whose balances round. */
  rounded?: string[];
  /** How a token departs from ERC-20, as warnings. */
  oddities?: string[];
}

export const ODD_TOKEN_HINT =
  'Nothing was signed. If the token is an honest one, an operator can approve its transfers and approvals: `waybill operator init` makes one.';

const valuesOf = (steps: readonly CallData[]): Leaving[] =>
  steps.map(({ to = NEW_CONTRACT, value }) => ({ kind: 'transfer', to, amountBaseUnits: value }));

function answersFalse({ asset }: TokenMovement): WaybillError {
  return new WaybillError('asset_refused', {
    message: `The token ${asset} answers with false, so it would do nothing.`,
    hint: [NOTHING_SIGNED, 'The token may be paused, or may block one of the addresses.'],
  });
}

/** Only old balances could tell its success from its failure, and a node may not have them. */
function logsNothing(asked: TokenMovement): WaybillError {
  return new WaybillError('asset_refused', {
    message: `The token ${asked.asset} logs no ${asked.kind} when it is asked for one, so no receipt could show that it happened.`,
    hint: [NOTHING_SIGNED, 'Check the address: the token may be paused, or may not be an ERC-20 token.'],
  });
}

/** Without `eth_simulateV1`, the effects can only be taken from each call's value and calldata. */
async function declared(
  node: Node,
  sender: string,
  steps: readonly CallData[],
  tokens: string[],
): Promise<Effects> {
  const asked = steps.flatMap((step) => decodeTokenCall(sender, step) ?? []);
  const readHolding = async (address: string) => {
    const [decimals, balance] = await Promise.all([
      readWord(node, address, erc20.decimals()),
      readWord(node, address, erc20.balanceOf(sender)),
    ]);
    const token = tokenOf(node.network, address, decimals);
    return token && balance !== undefined ? [{ token, balance }] : [];
  };
  const tryCall = async (step: CallData) => {
    const [own, returned] = [
      decodeTokenCall(sender, step),
      await execute(node, 'eth_call', Data, sender, step),
    ];
    if (own && isRefusal(returned)) throw answersFalse(own);
  };
  const [holdings] = await Promise.all([Promise.all(tokens.map(readHolding)), steps[0] && tryCall(steps[0])]);
  const held = holdings.flat();
  const askedIn = (token: Asset) => asked.filter(({ asset }) => asset === token.asset);
  const tokenOutflows = held.flatMap(({ token }) => outflowsOf(sender, token, askedIn(token)));
  return {
    completeness: 'partial',
    gasUsed: undefined,
    outflows: [...outflowsOf(sender, COIN, valuesOf(steps)), ...tokenOutflows],
    inflows: [],
    balances: Object.fromEntries(held.map(({ token, balance }) => [token.asset, balance])),
    warnings: [
      'The node does not run this with eth_simulateV1, so the simulation is partial: more may leave, and less may arrive, than is listed.',
    ],
  };
}

/** Runs the calls in order, as the sender, and tells what they do. Throws if one fails or a token refuses. */
export async function effects(
  node: Node,
  sender: string,
  steps: readonly CallData[],
  { tokens: watched = [], payee, acceptsOddities }: Watch = {},
): Promise<Effects> {
  const asked = steps.flatMap((step) => decodeTokenCall(sender, step) ?? []);
  const tokensWith = (logged: TokenMovement[]) => {
    const all = [...watched, ...steps.flatMap(({ to }) => to ?? []), ...logged.map(({ asset }) => asset)];
    return [...new Set(all.filter((asset) => asset !== NATIVE).map((token) => getAddress(token)))];
  };
  const readsWith = (logged: TokenMovement[]): Read[] => [
    coinBalance(sender),
    ...tokensWith(logged).flatMap((token) => [
      decimalsRead(token),
      ...[sender, payee ?? sender].map((owner) => balanceRead(token, owner)),
    ]),
    ...[...asked, ...logged].filter(({ kind }) => kind === 'allowance').map(allowanceRead),
  ];
  const runWith = (logged: TokenMovement[]) => {
    const laterReads = tokensWith(logged).map((token) => balanceRead(token, sender));
    return runBlock(node, sender, steps, readsWith(logged), laterReads);
  };

  const [first, code] = await Promise.all([runWith([]), readCode(node, sender)]);
  if (!first) return declared(node, sender, steps, tokensWith([]));
  const oddities: string[] = [];
  const note = (own: TokenMovement, oddity: string, refusal: WaybillError) => {
    if (!hasActed(first, own)) throw refusal;
    if (!acceptsOddities) throw refusal.with({ hint: ODD_TOKEN_HINT });
    oddities.push(`The token ${own.asset} ${oddity}, although its ${own.kind} takes effect.`);
  };
  for (const [index, { status, returnData, error }] of first.results.entries()) {
    if (status !== 1n) throw failedRun(error?.data ?? returnData, error?.message);
    const own = decodeTokenCall(sender, steps[index] as CallData);
    if (own && isRefusal(returnData)) note(own, 'answers with false', answersFalse(own));
  }
  const logs = first.results.flatMap((result) => result.logs);
  const logged = first.results.flatMap((result, index) =>
    withoutValue(movementsIn(result.logs, sender), sender, steps[index]?.value ?? ''),
  );
  if (logged.length > LIMITS.movementsPerCall) {
    throw new WaybillError('simulation_failed', {
      message: `This makes more than ${LIMITS.movementsPerCall} transfers and approvals, which is too many to show.`,
      hint: [NOTHING_SIGNED, 'Split it into smaller calls.'],
    });
  }
  // Only the logs tell which other tokens and spenders to look at.
  const distinct = (reads: Read[]) => new Set(reads.map(({ to, data }) => to + data)).size;
  const isEnough = distinct(readsWith(logged)) === distinct(readsWith([]));
  const run = isEnough ? first : await runWith(logged);
  if (!run) return declared(node, sender, steps, tokensWith([]));

  const leaving = [
    ...logged.filter(({ kind, from }) => kind === 'transfer' && from === sender),
    ...grantsIn(run, asked, logged),
  ];
  const coins = [...valuesOf(steps), ...leaving.filter(({ asset }) => asset === NATIVE)];
  const coin = flowsOf(run, sender, COIN, coins);
  // Only an account with code can lose more coin than it sends. Otherwise that is a rollup's fee.
  const flows = [{ ...coin, outflows: coin.outflows.filter(({ to }) => to !== UNKNOWN || code !== '0x') }];
  const balances: Effects['balances'] = {};
  const warnings = logs.some((log) => movesOtherProperty(log, sender))
    ? ['This moves or approves something other than an ERC-20 token, such as an NFT. It is not listed.']
    : [];
  for (const address of tokensWith(logged)) {
    const token = tokenOf(node.network, address, run.before(decimalsRead(address)));
    const held = balanceRead(address, sender);
    const change = changeIn(run, held);
    const own = leaving.filter(({ asset }) => asset === address);
    if (token && change !== undefined) {
      balances[address] = run.before(held) ?? 0n;
      flows.push(flowsOf(run, sender, token, own, payee));
    } else if (own.length > 0 || (change ?? 0n) < 0n) {
      warnings.push(
        `This moves or approves ${address}, which does not tell its decimals or balances. It is not listed.`,
      );
    }
  }
  for (const own of asked)
    if (own.asset in balances && !isLogged(own, logged)) note(own, 'logs nothing', logsNothing(own));
  return {
    completeness: warnings.length > 0 ? 'partial' : 'complete',
    gasUsed: run.results.map(({ gasUsed }) => gasUsed),
    outflows: flows.flatMap(({ outflows }) => outflows),
    inflows: flows.flatMap(({ inflows }) => inflows),
    balances,
    warnings,
    rounded: flows.flatMap(({ rounded }) => rounded),
    oddities,
  };
}
