import { z } from 'zod';
import { balanceAt, markAt } from '../../chains/evm/activity/coin.js';
import { heightBefore } from '../../chains/evm/activity/read.js';
import { type Entry, netOf } from '../../chains/evm/activity/span.js';
import { blockAt } from '../../chains/evm/authorizations.js';
import { NATIVE } from '../../chains/evm/native.js';
import { NodeFault } from '../../chains/rpc/faults.js';
import { signerOn } from '../../core/account.js';
import { formatAmount } from '../../core/amounts.js';
import { invalidArgument } from '../../core/errors.js';
import { TimeArgument } from '../../core/fields.js';
import type { Block } from '../../core/intent.js';
import { nameOfPayee } from '../../core/payees.js';
import { accountOf, type Engine, hashLink, type Request, type State } from '../../engine/index.js';
import { wallets } from '../accounts-view.js';
import { payeeAt } from '../amounts-view.js';
import { assetsOf, timeOf } from './incoming.js';
import { type Scan, scanAccount } from './scan.js';
import type { ScanStore } from './scan-store.js';
import { type Place, requestsSince, type Watch, watch } from './watched.js';

const DAY_MS = 24 * 60 * 60_000;
// A signed message can be used well after it was asked for.
const MESSAGES_SINCE_MS = 7 * DAY_MS;

export const Period = z.strictObject({
  from: TimeArgument.optional().describe(
    'An ISO date (UTC) or time. By default, since the account was added.',
  ),
  to: TimeArgument.optional().describe(
    'An ISO date, which is included, or the time at which to stop. By default, now.',
  ),
});

type LineType = 'in' | 'out' | 'fee' | 'unexplained';

interface Balance {
  baseUnits: bigint | undefined;
  /** Worked out from a later balance, since the node has no state for its block. */
  isDerived?: boolean;
}

const signed = (baseUnits: bigint, decimals: number) =>
  baseUnits < 0n ? `-${formatAmount(-baseUnits, decimals)}` : formatAmount(baseUnits, decimals);

/** The balance at a height: the node's, or else the latest less all that has moved since, if all of that is known. */
function balanceIn(
  scan: Scan,
  asset: string,
  height: number,
  read: bigint | undefined,
  latest: bigint | undefined,
): Balance {
  if (read !== undefined || latest === undefined) return { baseUnits: read };
  const hides = ({ from, to }: Scan['gaps'][number]) =>
    to.block.number > height && (from.block.number < height || !from.coin || !to.coin);
  if (asset === NATIVE && scan.gaps.some(hides)) return { baseUnits: undefined };
  const baseUnits =
    latest -
    netOf(
      scan.entries.filter(({ block }) => block.number > height),
      asset,
    );
  return baseUnits < 0n ? { baseUnits: undefined } : { baseUnits, isDerived: true };
}

function noteOn({ kind, hash, change, after }: Entry, request: Request | undefined): string | undefined {
  if (hash === undefined)
    return `Found by the balance: no transaction or log shows it.${after ? ` It is the net of all since ${timeOf(after)}.` : ''}`;
  if (!request) return change < 0n || kind === 'fee' ? 'No request in the journal made it.' : undefined;
  const { type } = request.intent.operation;
  if (kind === 'fee' && request.settled && request.state !== 'confirmed')
    return `Its request is ${request.state}.`;
  return type === 'transfer' ? undefined : `Part of a ${type}.`;
}

function lineOf(state: State, entry: Entry, messages: Map<string | undefined, Request>) {
  const { kind, block, hash, change, counterparty } = entry;
  const own =
    hash === undefined
      ? undefined
      : (state.request(state.archive.resolve(hashLink(hash))) ?? messages.get(hash));
  const request = state.request(own?.intent.step?.of) ?? own;
  const leaving: LineType = hash === undefined ? 'unexplained' : 'out';
  return {
    type: kind === 'fee' ? kind : change > 0n ? 'in' : leaving,
    time: timeOf(block) as string | undefined,
    blockReference: `${block.number}` as string | undefined,
    change,
    counterparty,
    payee: (request && payeeAt(request, counterparty)) ?? nameOfPayee(state.payees, counterparty),
    invoice: request?.intent.idempotencyKey,
    memo: request?.intent.memo,
    transactionId: hash,
    requestId: request?.id,
    note: noteOn(entry, request),
  };
}
type Line = Pick<ReturnType<typeof lineOf>, 'type' | 'change'> & Partial<ReturnType<typeof lineOf>>;

const BALANCE_NOTE =
  'The balance changed by this much more than the movements show. The token may earn interest or take a tax, or the node may have left something out.';

function notesOn(name: string, { baseUnits, isDerived }: Balance): string[] {
  const lacks = `The node has no state for the ${name} block, so the ${name} balance`;
  if (baseUnits === undefined) return [`${lacks} is not known. An archive node has it.`];
  return isDerived
    ? [`${lacks} is worked out from the latest one, and is not checked against the chain.`]
    : [];
}

function sectionOf(given: Line[], opening: Balance, closing: Balance, decimals: number, warnings: string[]) {
  const net = given.reduce((sum, { change }) => sum + change, 0n);
  const rest =
    opening.baseUnits === undefined || closing.baseUnits === undefined
      ? 0n
      : closing.baseUnits - opening.baseUnits - net;
  const lines: Line[] =
    rest === 0n ? given : [...given, { type: 'unexplained', change: rest, note: BALANCE_NOTE }];
  const show = (baseUnits: bigint | undefined) =>
    baseUnits === undefined ? undefined : signed(baseUnits, decimals);
  const total = (wanted: LineType) =>
    signed(
      lines.reduce((sum, { type, change }) => (type === wanted ? sum + change : sum), 0n),
      decimals,
    );
  let running = opening.baseUnits;
  return {
    opening: show(opening.baseUnits),
    in: total('in'),
    out: total('out'),
    fees: total('fee'),
    unexplained: total('unexplained'),
    closing: show(closing.baseUnits),
    warnings: [...notesOn('opening', opening), ...notesOn('closing', closing), ...warnings],
    lines: lines.map(({ change, ...line }) => {
      running = running === undefined ? undefined : running + change;
      return { ...line, amount: signed(change, decimals), balance: show(running) };
    }),
  };
}

async function statementOf(
  engine: Engine,
  store: ScanStore,
  watched: Watch,
  [fromMs = watched.addedAt, toMs]: [number | undefined, number],
  progress?: Progress,
) {
  const { accountId, label, address, chain, info } = watched;
  const scan = await scanAccount(engine, store, watched, {
    sinceMs: Math.min(fromMs, toMs),
    isEnough: ({ from, to, isCurrent }) =>
      progress?.(`Reading ${chain} for ${address}: at ${timeOf(isCurrent ? from : to)}`) === 'stop',
  });
  if (!scan.isComplete)
    throw invalidArgument(
      'The scan was stopped before it had read the whole period.',
      'Ask again: it goes on from where it was.',
    );
  const assets = [NATIVE, ...(info.tokens ?? []).map((token) => token.address)];
  const { first, last, balances } = await watched.observe(async (node) => {
    const before = async (timeMs: number) =>
      Math.max(Math.min(await heightBefore(node, timeMs), scan.to.number), scan.from.number);
    const [first, last] = await Promise.all([before(Math.min(fromMs, toMs)), before(toMs)]);
    const blocks = await Promise.all(
      [first, last].map(async (height) => (await markAt(node, watched, height)).block),
    );
    const read = (asset: string) =>
      Promise.all([first, last, scan.to.number].map((height) => balanceAt(node, address, asset, height)));
    const balances = await Promise.all(assets.map(read));
    if (!(await blockAt(node, scan.to.number, scan.to.hash)))
      throw new NodeFault('its chain changed while it was read');
    return { first: blocks[0] as Block, last: blocks[1] as Block, balances };
  });
  const entries = scan.entries.filter(
    ({ block, change }) => block.number > first.number && block.number <= last.number && change !== 0n,
  );
  const signers = await requestsSince(engine, watched, first.timestamp * 1000 - MESSAGES_SINCE_MS);
  const messages = new Map(
    signers.flatMap((request) =>
      request.observation?.hash ? [[request.observation.hash, request] as const] : [],
    ),
  );
  const lines = await engine.read((state) =>
    entries.map((entry) => ({ asset: entry.asset, line: lineOf(state, entry, messages) })),
  );
  const unseen = scan.gaps.filter(
    ({ from, to }) => to.block.number > first.number && from.block.number < last.number,
  );
  const sections = assets.flatMap((asset, index) => {
    const [atFirst, atLast, latest] = balances[index] ?? [];
    const isEmpty = first.timestamp * 1000 < (watched.emptyBefore ?? 0);
    const opening = balanceIn(scan, asset, first.number, atFirst ?? (isEmpty ? 0n : undefined), latest);
    const closing = balanceIn(scan, asset, last.number, atLast, latest);
    const own = lines.flatMap((each) => (each.asset === asset ? each.line : []));
    const isIdle =
      asset !== NATIVE &&
      own.length === 0 &&
      !opening.baseUnits &&
      !closing.baseUnits &&
      latest !== undefined;
    const warnings = (asset === NATIVE ? unseen : []).map(
      ({ from, to }) =>
        `The node has no state from ${timeOf(from.block)} to ${timeOf(to.block)}, so of the coin that moved then only Waybill's own payments and fees are listed one by one.`,
    );
    return isIdle ? [] : { asset, own, opening, closing, warnings };
  });
  const describe = await assetsOf(
    watched,
    sections.map(({ asset }) => asset),
  );
  return {
    ...{ accountId, label, address, chain },
    openingBlock: { number: first.number, time: timeOf(first) },
    /** The chain has not reached the end that was asked for, so more may yet fall within the period. */
    isPeriodOpen: toMs !== Infinity && last.number === scan.to.number,
    closingBlock: { number: last.number, time: timeOf(last), final: scan.finalityOf(last) === 'final' },
    assets: sections.map(({ asset, own, opening, closing, warnings }) => ({
      asset,
      assetName: describe(asset).assetName,
      ...sectionOf(own, opening, closing, describe(asset).decimals, warnings),
    })),
  };
}
export type Statement = Awaited<ReturnType<typeof statementOf>>;

/** Told how far a long scan has got. */
type Progress = (text: string) => 'stop' | undefined;

/** A statement for each wallet on each EVM chain, or for those that are named. */
export async function statements(
  engine: Engine,
  store: ScanStore,
  { from, to, ...only }: z.infer<typeof Period> & Partial<Place>,
  progress?: Progress,
): Promise<Statement[]> {
  const fromMs = from === undefined ? undefined : Date.parse(from);
  const toMs = to === undefined ? Infinity : Date.parse(to) + (to.includes('T') ? 0 : DAY_MS);
  if (fromMs !== undefined && fromMs >= toMs) throw invalidArgument('The period ends before it begins.');
  const chains =
    only.chain === undefined
      ? [...engine.drivers.values()].filter(({ info }) => info.family === 'evm')
      : [engine.driver(only.chain)];
  const places = await engine.read((state) =>
    (only.accountId === undefined ? wallets(state) : [accountOf(state, only.accountId)]).flatMap((account) =>
      chains.flatMap(({ info }) =>
        signerOn(account, info) === undefined ? [] : { accountId: account.accountId, chain: info.id },
      ),
    ),
  );
  if (places.length === 0)
    throw invalidArgument('There is no such account on a configured EVM chain.', [{ do: 'listAccounts' }]);
  const all: Statement[] = [];
  for (const place of places)
    all.push(await statementOf(engine, store, await watch(engine, place), [fromMs, toMs], progress));
  return all;
}
