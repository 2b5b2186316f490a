import type { ChainView, Counts } from '../../core/chain-view.js';
import { type Inclusion, isAcknowledged, isInDoubt, isOurs } from '../../core/outcomes.js';
import { endingOf } from '../../machines/context.js';
import type { RequestEvent } from '../../machines/events.js';
import { checkedBlockOf, currentAttempt, type Request } from '../state/archive.js';
import { depthOf } from './depth.js';
import type { LaneMemory } from './lane-memory.js';
import { isUsed, locate, type Pass } from './locate.js';
import { type Finding, isResting, type VerifiedInclusions, verifiedAfter } from './resting.js';

// A search reads whole blocks, and the usual reason for one is a receipt that is merely late.
const SEARCHES_PER_PASS = 4;
const PROBES_PER_PASS = 64;
const PROBE_INTERVAL_MS = 2000;

// A node's logs can come well after its receipts.
const KEEP_LOOKING_MS = 30_000;

export interface Examination {
  counts: Counts;
  height: number;
  findings: Finding[];
  /** Requests whose current attempt the node acknowledged and no longer has. */
  missing: Request[];
  probed: boolean;
  verified: VerifiedInclusions;
  sendWindow: number | undefined;
  lacksFinality: boolean;
}

export const isNonceOffered = (requests: Request[], nonce: number): boolean =>
  requests.some((request) => request.nonce === nonce && !request.abandoned);

function progress(
  { view, depths, finalHeight, nowMs }: Pass,
  request: Request,
  inclusion: Inclusion,
  isNew: boolean,
): RequestEvent[] {
  const { deep, final } = depthOf(inclusion.block, view.head, depths, finalHeight);
  const keepsLooking =
    isInDoubt(inclusion) && (isNew || Math.abs(nowMs - Date.parse(request.updatedAt)) < KEEP_LOOKING_MS);
  if (deep && final && !keepsLooking) return [{ type: 'Finalized', inclusion }];
  const confirms = deep && endingOf(request, inclusion) === 'confirmed';
  if (confirms && (isNew || request.state !== 'confirmed')) return [{ type: 'Confirmed', inclusion }];
  return isNew ? [{ type: 'Included', inclusion }] : [];
}

const findingOf = (request: Request, inclusion: Inclusion, events: RequestEvent[]): Finding => ({
  request,
  events,
  doubt: isInDoubt(inclusion) ? 'unknown' : undefined,
});

/** A transaction whose block still stands is read again only while it is in doubt. */
async function lookAgain(pass: Pass, request: Request, known: Inclusion): Promise<Finding> {
  if (!isInDoubt(known)) return findingOf(request, known, progress(pass, request, known, false));
  const read = await pass.view.inclusion(known.hash, request.intent, known.block);
  const inclusion: Inclusion =
    read?.block.hash === known.block.hash
      ? { ...read, twin: known.twin, twinOf: known.twinOf }
      : { ...known, outcome: 'unknown' };
  const isNew = inclusion.outcome !== known.outcome || !isInDoubt(inclusion);
  return findingOf(request, inclusion, progress(pass, request, inclusion, isNew));
}

async function follow(pass: Pass, request: Request): Promise<Finding> {
  const checkedBlock = checkedBlockOf(request);
  const events: RequestEvent[] = [];
  if (request.inclusion) {
    const standing = await pass.view.blockStatus(request.inclusion.block, checkedBlock);
    if (standing === 'canonical') return lookAgain(pass, request, request.inclusion);
    // A node that has not reached the block may only be lagging. Another block in its place is a reorg.
    if (standing !== 'orphaned') return { request, events, doubt: standing };
    events.push({ type: 'Reorged' });
  }
  const inclusion = await locate(pass, request);
  if (!inclusion) return { request, events };
  const standing = await pass.view.blockStatus(inclusion.block, checkedBlock);
  if (standing !== 'canonical')
    return { request, events, doubt: standing === 'unknown' ? standing : 'disputed' };
  if (request.state === 'signed' && isOurs(inclusion)) {
    // The process that sent it died before it recorded `Broadcast`.
    const hash = inclusion.twin ? (request.current ?? '') : inclusion.hash;
    events.push({ type: 'Broadcast', hash, reply: { kind: 'known' } });
  }
  return findingOf(request, inclusion, [...events, ...progress(pass, request, inclusion, true)]);
}

/** If the highest of their blocks is canonical, so are all below it. Each is still checked before it is finalized. */
async function followIfReorged(pass: Pass, resting: Request[]): Promise<Finding[]> {
  const highest = resting.at(-1);
  if (!highest?.inclusion) return [];
  const stands =
    (await pass.view.blockStatus(highest.inclusion.block, checkedBlockOf(highest))) === 'canonical';
  return stands ? [] : Promise.all(resting.map((request) => follow(pass, request)));
}

/** Two look-ups say whether anything is missing, however many requests wait. */
async function findMissing({ view, counts }: Pass, requests: Request[]): Promise<Request[]> {
  const wasTaken = (each: Request) => each.inclusion || isAcknowledged(currentAttempt(each)?.reply);
  const sent = requests.filter((each) => !each.abandoned && !isUsed(each, counts) && wasTaken(each));
  const lacking = async (some: (Request | undefined)[]) => {
    const candidates = [...new Set(some)].flatMap((each) => each ?? []);
    const held = await Promise.all(candidates.map(({ current = '' }) => view.holds(current)));
    return candidates.filter((_, index) => !held[index]);
  };
  const samples = await lacking([sent[0], sent.find(({ nonce = 0 }) => nonce >= counts.pending)]);
  const [first] = samples;
  return first ? lacking(sent.slice(sent.indexOf(first)).slice(0, PROBES_PER_PASS)) : [];
}

/** Reads what the chain says of a lane's signed requests. It has no effects. */
export async function examine(
  view: ChainView,
  lane: Pick<Pass, 'signer' | 'depths' | 'isJournalled' | 'codec' | 'requests' | 'nowMs'> & {
    memory: LaneMemory;
  },
  elapsed: number,
): Promise<Examination> {
  const { signer, requests, depths, memory } = lane;
  const usesTag = depths.finalDepth === undefined && requests.length > 0;
  // Finality is read before any block is checked against the chain, so a reorg in between cannot pass as final.
  const [counts, finalHeight] = await Promise.all([
    view.counts(signer),
    usesTag ? view.finalHeight() : undefined,
  ]);
  const pass: Pass = { ...lane, view, finalHeight, counts, searchesLeft: SEARCHES_PER_PASS };
  // The count may lag, so the first request that it calls unmined is looked up too.
  const next = requests.find((each) => !each.inclusion && !each.abandoned && !isUsed(each, counts));
  const canSkip = (each: Request) => isResting(each, memory.verified, view.head.number, depths, finalHeight);
  const moving = requests.filter((each) =>
    each.inclusion ? !canSkip(each) : isUsed(each, counts) || each === next || counts.closed,
  );
  const probed =
    view.head.number !== memory.probed.height || elapsed - memory.probed.elapsed >= PROBE_INTERVAL_MS;
  const [found, missing] = await Promise.all([
    Promise.all(moving.map((request) => follow(pass, request))),
    probed ? findMissing(pass, requests) : [],
  ]);
  const findings = [...found, ...(await followIfReorged(pass, requests.filter(canSkip)))];
  // Dropped or refused transactions may be the only sign that the node keeps fewer for this signer.
  const isHeldBack =
    missing.length > 0 || requests.some((each) => currentAttempt(each)?.reply?.kind === 'refused');
  const sendWindow = isHeldBack ? await view.sendWindow?.(signer) : next && memory.sendWindow;
  const lacksFinality = usesTag && finalHeight === undefined;
  const verified = verifiedAfter(requests, findings);
  return { counts, height: view.head.number, findings, missing, probed, verified, sendWindow, lacksFinality };
}
