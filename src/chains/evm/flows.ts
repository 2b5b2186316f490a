import { max, totalOf } from '../../core/amounts.js';
import type { Inflow, Outflow } from '../../core/intent.js';
import { type BlockRun, coinBalance, type Read } from './block-run.js';
import { erc20, type TokenMovement } from './erc20.js';
import { NATIVE } from './native.js';
import type { Asset } from './tokens.js';

/** In the place of a recipient that no log names. */
export const UNKNOWN = 'unknown';

export type Leaving = Pick<Outflow, 'kind' | 'to' | 'amountBaseUnits'>;

/** One outflow for each kind and recipient. */
export function outflowsOf(from: string, asset: Asset, leaving: readonly Leaving[]): Outflow[] {
  const parties = new Map(leaving.map(({ kind, to }) => [`${kind} ${to}`, { kind, to }]));
  return [...parties.values()].flatMap(({ kind, to }) => {
    const amount = totalOf(leaving.filter((each) => each.kind === kind && each.to === to));
    if (amount === 0n || (kind === 'transfer' && to === from)) return [];
    const certainty = kind === 'allowance' ? 'maximum' : 'exact';
    return { kind, from, to, ...asset, amountBaseUnits: `${amount}`, certainty };
  });
}

export const balanceRead = (asset: string, owner: string): Read =>
  asset === NATIVE ? coinBalance(owner) : { to: asset, data: erc20.balanceOf(owner) };

export const allowanceRead = ({ asset, from, to }: TokenMovement): Read => ({
  to: asset,
  data: erc20.allowance(from, to),
});

export const decimalsRead = (token: string): Read => ({ to: token, data: erc20.decimals() });

export function changeIn(run: BlockRun, read: Read): bigint | undefined {
  const [before, after] = [run.before(read), run.after(read)];
  return before === undefined || after === undefined ? undefined : after - before;
}

/** Recipients come from the logs, and the total from the change in balance. */
export function flowsOf(run: BlockRun, sender: string, asset: Asset, named: Leaving[], payee?: string) {
  const held = balanceRead(asset.asset, sender);
  const outflows = outflowsOf(sender, asset, named);
  const sent = totalOf(outflows.filter(({ kind }) => kind === 'transfer'));
  const unlogged = (changeIn(run, held) ?? -sent) + sent;
  const isRounded = sent > 0n && unlogged !== 0n && max(unlogged, -unlogged) <= roundingOf(asset);
  const gained = isRounded ? 0n : unlogged;
  const unexplained: Leaving = { kind: 'transfer', to: UNKNOWN, amountBaseUnits: `${-gained}` };
  if (gained < 0n) outflows.push(...outflowsOf(sender, asset, [unexplained]));
  const gains: [string, bigint][] = [[sender, gained]];
  if (payee && payee !== sender) gains.push([payee, changeIn(run, balanceRead(asset.asset, payee)) ?? 0n]);
  const inflows = gains.flatMap(([to, amount]): Inflow[] =>
    amount > 0n ? [{ to, ...asset, amountBaseUnits: `${amount}`, certainty: 'estimate' }] : [],
  );
  // A balance that grows by itself is kept in shares and can round, even if this transfer did not.
  const accrues = run.later(held) !== undefined && run.later(held) !== run.after(held);
  return { outflows, inflows, rounded: isRounded || accrues ? [asset.asset] : [] };
}

/**
 * Setting an allowance anew is a grant even if it is lower, as the old may be used first.
 * Spending one logs it too, so beside a transfer of that token only a rise is a grant.
 */
export function grantsIn(run: BlockRun, asked: TokenMovement[], logged: TokenMovement[]): TokenMovement[] {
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

/** Whether the balances, or the allowance, show that a token did what was asked. The recipient must be watched. */
export function hasActed(run: BlockRun, asked: TokenMovement): boolean {
  if (asked.kind === 'allowance') return run.after(allowanceRead(asked)) === BigInt(asked.amountBaseUnits);
  const [sender = 0n, recipient = 0n] = [asked.from, asked.to].map((owner) =>
    changeIn(run, balanceRead(asked.asset, owner)),
  );
  return sender < 0n && recipient > 0n;
}

/** How far a share-based token can round a balance. With few decimals, a unit is worth too much to ignore. */
export const roundingOf = ({ asset, decimals }: Asset): bigint =>
  asset !== NATIVE && decimals >= 6 ? 2n : 0n;
