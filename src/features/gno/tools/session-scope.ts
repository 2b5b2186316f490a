import { isGnoAddress } from '../../../chains/gno/address.js';
import { ugnot } from '../../../chains/gno/coins.js';
import { invalidArgument, WaybillError } from '../../../core/errors.js';
import { parseGoDuration } from '../profiles/duration.js';
import { isTestnet, type Profile } from '../profiles/profile.js';
import { scopeEntries } from './session-state.js';
import { parseUgnot } from './tool.js';

const HOUR_MS = 3_600_000;
const DAY_MS = 24 * HOUR_MS;
const MAX_SPEND = 100_000_000n;
const DEFAULT_WRITES = 10n;
// The chain's own bounds, which no profile can lift.
const CHAIN_SCOPE_ENTRIES = 8;
const CHAIN_LIFETIME_MS = 1460 * DAY_MS;

interface ScopeArguments {
  allow_paths?: string[];
  allow_run?: boolean;
  spend_limit?: string;
  expires_in?: string;
}

/** The argument is never echoed: people paste mnemonics here. */
export function masterOf(profile: Profile, given: string | undefined): string {
  const master = given || profile.masterAddress;
  if (!master) {
    throw new WaybillError('no_master_address', {
      message: 'A session needs the address of the user whom it acts for.',
      hint: 'Ask the user for their public g1… address, and pass it as master_address.',
    });
  }
  if (isGnoAddress(master)) return master;
  throw new WaybillError('invalid_master_address', {
    message: 'master_address is not a g1… address.',
    hint: 'Ask the user for their public address. Never ask for a mnemonic.',
  });
}

function lifetimeOf(profile: Profile, text: string | undefined): number {
  const ms = text ? parseGoDuration(text) : (profile.defaultExpiresInMs ?? HOUR_MS);
  if (ms !== undefined && ms >= 1000) return ms;
  throw invalidArgument(
    'expires_in is not a duration of a second or more.',
    'Write it as, for example, "90m" or "24h".',
  );
}

function limitOf(profile: Profile, given: string | undefined, writeFee: bigint): bigint {
  const text = given || profile.defaultSpendLimit;
  const limit = text === undefined ? DEFAULT_WRITES * writeFee : parseUgnot(text);
  if (limit !== undefined && limit >= writeFee) return limit;
  throw invalidArgument(
    `The spend limit must be in ugnot and cover one write's fee of ${ugnot(writeFee)}.`,
    'Give a higher spend_limit, or leave it out.',
  );
}

/** A value above its cap is reduced to the cap, with a warning. */
export function scopeOf(profile: Profile, asked: ScopeArguments, writeFee: bigint) {
  const allowRun = asked.allow_run ?? false;
  const wanted = [...new Set(asked.allow_paths?.map((path) => path.replace(/\/+$/, '')))];
  if (wanted.length === 0 && !allowRun)
    throw invalidArgument('A session needs allow_paths or allow_run.', 'Name the realms that it may call.');
  const warnings: string[] = [];
  const clamp = <T extends number | bigint>(value: T, cap: T, say: (cap: T) => string): T => {
    if (value <= cap) return value;
    warnings.push(say(cap));
    return cap;
  };
  const capped = !profile.bypassHardLimits;
  const longest = capped ? (isTestnet(profile) ? 7 : 30) * DAY_MS : CHAIN_LIFETIME_MS;
  const limit = limitOf(profile, asked.spend_limit, writeFee);
  const count = clamp(
    wanted.length,
    CHAIN_SCOPE_ENTRIES - Number(allowRun),
    (most) => `allow_paths was cut to its first ${most}, which is all that the chain takes.`,
  );
  const paths = wanted.slice(0, count);
  const spendLimit = capped
    ? clamp(limit, MAX_SPEND, (most) => `spend_limit was cut to ${ugnot(most)}.`)
    : limit;
  const lifetime = lifetimeOf(profile, asked.expires_in);
  const ms = clamp(lifetime, longest, (most) => `expires_in was cut to ${most / HOUR_MS}h.`);
  const entries = scopeEntries(paths, allowRun);
  return { paths, allowRun, entries, spendLimit, seconds: Math.floor(ms / 1000), warnings };
}

/** As Go writes a duration. */
export function goDuration(seconds: number): string {
  const [hours, minutes] = [Math.floor(seconds / 3600), Math.floor(seconds / 60) % 60];
  return `${hours > 0 ? `${hours}h` : ''}${seconds >= 60 ? `${minutes}m` : ''}${seconds % 60}s`;
}
