import * as z from 'zod';
import type { GnoClient } from '../../chains/gno/client.js';
import { invariant } from '../../core/errors.js';
import type { Context } from '../../tools/tool.js';
import type { Profile } from './profiles/profile.js';

/** The profiles of one process, and their node connections. */
export interface GnoContext {
  /** Sorted by name. */
  profiles(): Profile[];
  /** With no name, a `dev` profile whose node answers, or else `testnet`. Throws `unknown_profile`. */
  profile(name: string | undefined): Promise<Profile>;
  /** Runs reads on the profile's node. If it does not answer, throws `chain_unreachable`. */
  query<T>(profile: Profile, read: (client: GnoClient) => Promise<T>): Promise<T>;
  /** Adds a profile until the process ends, once its node has reported its chain id. */
  add(profile: Profile): Promise<void>;
  /** Called after each `add`. */
  onChange(listener: () => void): void;
  /** Testnets that the user has listed in config.toml. */
  readonly testnets: readonly string[];
  readonly maxKeys: number;
  makesBlocksOnDemand(profile: Profile): boolean;
  /** Whether gnomcp has left a key file of that name for the profile. */
  hasOldKey(profile: Profile, name: string): boolean;
  /** Says how to import gnomcp's keys, if it has left some that this home lacks. */
  oldKeysNotice(profile?: Profile): Promise<string | undefined>;
}

export function gnoOf({ gno }: Context): GnoContext {
  invariant(gno, 'the gno toolset runs with its profiles loaded');
  return gno;
}

export const ProfilesFlag = z
  .string()
  .optional()
  .describe('A profiles.toml that overrides all others. Default: GNOMCP_CONFIG.');

declare module '../../tools/tool.js' {
  interface Context {
    /** Present where the `gno` toolset is in use. */
    gno?: GnoContext;
  }
}
