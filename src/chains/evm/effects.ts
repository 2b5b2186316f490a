import { getAddress, toEventSelector } from 'viem/utils';
import { WaybillError } from '../../core/errors.js';
import type { Inflow, Intent, Outflow } from '../../core/intent.js';
import { LIMITS } from '../../core/limits.js';
import { type BlockRun, coinBalance, type Read, runBlock } from './block-run.js';
import type { Step } from './codec.js';
import { askedOf, erc20, isLogged, isRefusal, movementsIn, type TokenMovement } from './erc20.js';
import { execute, failedRun } from './execution.js';
import { NATIVE } from './native.js';
import type { Node } from './node.js';
import { Data, type Log } from './schemas.js';
import { type Asset, COIN, readWord, tokenOf } from './tokens.js';

/** In the place of a recipient that no log names, and of one that has no address yet. */
export const UNKNOWN = 'unknown';
export const NEW_CONTRACT = 'new contract';

export interface Watch {
  /** Watched whatever the logs say. Those that are called or that log a movement are watched anyway. */
  tokens?: readonly string[];
  /** Another address whose gains are wanted among the inflows. */
  payee?: string;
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
}

// ERC-721, ERC-1155 and Permit2: things of value that no outflow can describe.
const OTHER_PROPERTY = new Set<string | undefined>(
  [
    'ApprovalForAll(address,address,bool)',
    'TransferSingle(address,address,address,uint256,uint256)',
    'TransferBatch(address,address,address,uint256[],uint256[])',
    'Approval(address,address,address,uint160,uint48)',
    'Approval(address,address,uint256)',
    'Transfer(address,address,uint256)',
  ].map((event) => toEventSelector(event)),
);

function movesOtherProperty(log: Log, sender: string): boolean {
  const [topic, ...parties] = log.topics;
  // The owner comes first, or after an operator in the two events that have four topics and data.
  const owner = parties.length === 3 && log.data.length > 66 ? parties.slice(0, 2) : parties.slice(0, 1);
  return (
    OTHER_PROPERTY.has(topic) &&
    owner.some((party) => party.endsWith(sender.slice(2).toLowerCase())) &&
    movementsIn([log], sender).length === 0
  );
}

const sum = (amounts: readonly { amountBaseUnits: string }[]) =>
  amounts.reduce((total, { amountBaseUnits }) => total + BigInt(amountBaseUnits), 0n);

type Leaving = Pick<Outflow, 'kind' | 'to' | 'amountBaseUnits'>;

/** One outflow for each kind and recipient. */
function outflowsOf(from: string, asset: Asset, leaving: readonly Leaving[]): Outflow[] {
  const parties = new Map(leaving.map(({ kind, to }) => [`${kind} ${to}`, { kind, to }]));
  return [...parties.values()].flatMap(({ kind, to }) => {
    const amount = sum(leaving.filter((each) => each.kind === kind && each.to === to));
    if (amount === 0n || (kind === 'transfer' && to === from)) return [];
    const certainty = kind === 'allowance' ? 'maximum' : 'exact';
    return { kind, from, to, ...asset, amountBaseUnits: `${amount}`, certainty };
  });
}

const valuesOf = (steps: readonly Step[]): Leaving[] =>
  steps.map(({ to = NEW_CONTRACT, value }) => ({ kind: 'transfer', to, amountBaseUnits: value }));

function assertNotRefused(sender: string, step: Step, returned: string): void {
  if (!askedOf(sender, step) || !isRefusal(returned)) return;
  throw new WaybillError('token_refused', {
    message: `The token ${step.to} answers with false, so it would do nothing.`,
    hint: 'Nothing was signed. The token may be paused, or may block one of the addresses.',
  });
}

/** Its receipt would be read as a failure, and whoever heard that would pay again. */
function assertLogged(asked: TokenMovement, logged: TokenMovement[]): void {
  if (isLogged(asked, logged)) return;
  throw new WaybillError('token_refused', {
    message: `The token ${asked.asset} logs no ${asked.kind} when it is asked for one, so no receipt could show that it happened.`,
    hint: 'Nothing was signed. Check the address: the token may be paused, or may not be an ERC-20 token.',
  });
}

/** Without `eth_simulateV1`, all that is known is what the calls say of themselves. */
async function declared(
  node: Node,
  sender: string,
  steps: readonly Step[],
  tokens: string[],
): Promise<Effects> {
  const asked = steps.flatMap((step) => askedOf(sender, step) ?? []);
  const [held] = await Promise.all([
    Promise.all(
      tokens.map(async (address) => {
        const [decimals, balance] = await Promise.all([
          readWord(node, address, erc20.decimals()),
          readWord(node, address, erc20.balanceOf(sender)),
        ]);
        const token = tokenOf(node.network, address, decimals);
        return token && balance !== undefined ? [{ token, balance }] : [];
      }),
    ).then((found) => found.flat()),
    ...steps.slice(0, 1).map(async (step) => {
      assertNotRefused(sender, step, await execute(node, 'eth_call', Data, sender, step));
    }),
  ]);
  const ofToken = (token: Asset) =>
    outflowsOf(
      sender,
      token,
      asked.filter(({ asset }) => asset === token.asset),
    );
  return {
    completeness: 'partial',
    gasUsed: undefined,
    outflows: [...outflowsOf(sender, COIN, valuesOf(steps)), ...held.flatMap(({ token }) => ofToken(token))],
    inflows: [],
    balances: Object.fromEntries(held.map(({ token, balance }) => [token.asset, balance])),
    warnings: [
      'The node does not run this with eth_simulateV1, so the simulation is partial: more may leave, and less may arrive, than is listed.',
    ],
  };
}

const balanceRead = (asset: string, owner: string): Read =>
  asset === NATIVE ? coinBalance(owner) : { to: asset, data: erc20.balanceOf(owner) };

const allowanceRead = ({ asset, from, to }: TokenMovement): Read => ({
  to: asset,
  data: erc20.allowance(from, to),
});

const decimalsRead = (token: string): Read => ({ to: token, data: erc20.decimals() });

function changeIn(run: BlockRun, read: Read): bigint | undefined {
  const [before, after] = [run.before(read), run.after(read)];
  return before === undefined || after === undefined ? undefined : after - before;
}

/** Logs name the recipients, and the balance has the last word on the amount. */
function flowsOf(run: BlockRun, sender: string, asset: Asset, named: Leaving[], payee: string | undefined) {
  const outflows = outflowsOf(sender, asset, named);
  const sent = sum(outflows.filter(({ kind }) => kind === 'transfer'));
  const gained = (changeIn(run, balanceRead(asset.asset, sender)) ?? -sent) + sent;
  if (gained < 0n)
    outflows.push(
      ...outflowsOf(sender, asset, [{ kind: 'transfer', to: UNKNOWN, amountBaseUnits: `${-gained}` }]),
    );
  const gains: [string, bigint][] = [[sender, gained]];
  if (payee && payee !== sender) gains.push([payee, changeIn(run, balanceRead(asset.asset, payee)) ?? 0n]);
  const inflows = gains.flatMap(([to, amount]): Inflow[] =>
    amount > 0n ? [{ to, ...asset, amountBaseUnits: `${amount}`, certainty: 'estimate' }] : [],
  );
  return { outflows, inflows };
}

/**
 * Setting an allowance anew is a grant even if it is lower, as the old may be used first.
 * Spending one logs it too, so beside a transfer of that token only a rise is a grant.
 */
function grantsIn(run: BlockRun, asked: TokenMovement[], logged: TokenMovement[]): TokenMovement[] {
  const allowances = (movements: TokenMovement[]) => movements.filter(({ kind }) => kind === 'allowance');
  const isSpent = (allowance: TokenMovement) =>
    logged.some(
      ({ kind, asset, from }) => kind === 'transfer' && asset === allowance.asset && from === allowance.from,
    ) && (changeIn(run, allowanceRead(allowance)) ?? 1n) <= 0n;
  const set = allowances(logged).filter((each) => !isSpent(each));
  const grants = new Map([...allowances(asked), ...set].map((each) => [`${each.asset} ${each.to}`, each]));
  return [...grants.values()].map((grant) => ({
    ...grant,
    amountBaseUnits: `${run.after(allowanceRead(grant)) ?? grant.amountBaseUnits}`,
  }));
}

/** Runs the calls in order, as the sender, and tells what they do. Throws if one fails or a token refuses. */
export async function effects(
  node: Node,
  sender: string,
  steps: readonly Step[],
  { tokens: watched = [], payee }: Watch = {},
): Promise<Effects> {
  const asked = steps.flatMap((step) => askedOf(sender, step) ?? []);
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

  const [first, code] = await Promise.all([
    runBlock(node, sender, steps, readsWith([])),
    node.endpoint.read(Data, 'eth_getCode', sender, node.at),
  ]);
  if (!first) return declared(node, sender, steps, tokensWith([]));
  for (const [index, { status, returnData, error }] of first.results.entries()) {
    if (status !== 1n) throw failedRun(error?.data ?? returnData, error?.message);
    assertNotRefused(sender, steps[index] as Step, returnData);
  }
  const logs = first.results.flatMap((result) => result.logs);
  const logged = movementsIn(logs, sender);
  if (logged.length > LIMITS.movementsPerCall) {
    throw new WaybillError('simulation_failed', {
      message: `This makes more than ${LIMITS.movementsPerCall} transfers and approvals, which is too many to show.`,
      hint: 'Nothing was signed. Split it into smaller calls.',
    });
  }
  // Only the logs tell which other tokens and spenders to look at.
  const distinct = (reads: Read[]) => new Set(reads.map(({ to, data }) => to + data)).size;
  const isEnough = distinct(readsWith(logged)) === distinct(readsWith([]));
  const run = isEnough ? first : await runBlock(node, sender, steps, readsWith(logged));
  if (!run) return declared(node, sender, steps, tokensWith([]));

  const leaving = [
    ...logged.filter(({ kind, from }) => kind === 'transfer' && from === sender),
    ...grantsIn(run, asked, logged),
  ];
  const coin = flowsOf(run, sender, COIN, valuesOf(steps), undefined);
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
  for (const each of asked) if (each.asset in balances) assertLogged(each, logged);
  return {
    completeness: warnings.length > 0 ? 'partial' : 'complete',
    gasUsed: run.results.map(({ gasUsed }) => gasUsed),
    outflows: flows.flatMap(({ outflows }) => outflows),
    inflows: flows.flatMap(({ inflows }) => inflows),
    balances,
    warnings,
  };
}
