import type { Depths } from '../../core/driver.js';
import { type Inclusion, isInDoubt } from '../../core/outcomes.js';
import { endingOf } from '../../machines/context.js';
import type { RequestEvent } from '../../machines/events.js';
import type { Request } from '../state/archive.js';
import { depthOf } from './depth.js';

/** The inclusions that the last pass left in no doubt. */
export type VerifiedInclusions = ReadonlySet<string>;

const placeOf = ({ hash, block }: Inclusion) => `${hash} ${block.hash}`;

export interface Finding {
  request: Request;
  events: RequestEvent[];
  /** The nodes did not all confirm its block, or show what it did, so the next pass must look again. */
  doubt?: 'unknown' | 'disputed';
}

export function verifiedAfter(requests: Request[], findings: Finding[]): VerifiedInclusions {
  const found = new Map(findings.map((finding) => [finding.request, finding]));
  const inclusions = requests.flatMap((request) => {
    const { doubt, events = [] } = found.get(request) ?? {};
    const last = events.at(-1);
    if (doubt || last?.type === 'Finalized') return [];
    return (last ? 'inclusion' in last && last.inclusion : request.inclusion) || [];
  });
  return new Set(inclusions.map(placeOf));
}

export const awaitsConfirmations = (request: Request): boolean =>
  request.inclusion !== undefined &&
  request.state !== 'confirmed' &&
  endingOf(request, request.inclusion) === 'confirmed';

/** It is in a block that has been checked, and the chain has not grown enough to change its state. */
export function isResting(
  request: Request,
  verified: VerifiedInclusions,
  height: number,
  depths: Depths,
  finalHeight?: number,
): boolean {
  const { inclusion } = request;
  if (!inclusion || isInDoubt(inclusion) || !verified.has(placeOf(inclusion))) return false;
  const { deep, final } = depthOf(inclusion.block, { number: height }, depths, finalHeight);
  return !(deep && (final || awaitsConfirmations(request)));
}
