import type { ChainTraits, StoredTraits } from '../core/chain.js';
import type { Intent, Operation } from '../core/intent.js';
import type { NextStep } from '../core/next-step.js';
import type { Opening } from '../machines/context.js';
import type { FlowName, Status } from '../machines/request.js';
import type { KindRules } from '../policy/kind-rules.js';

/** All that the engine knows of one kind of write. A feature declares it, with its arguments and its half of a driver. */
export interface Kind extends KindRules {
  /** Which machine it runs in. */
  flow: FlowName;
  /** By default an account, and so a lane. A plan uses only a chain, and a call to a service may use nothing. */
  uses?: Opening['uses'];
  /** Whether these outflows are what such a write may cause. Replay asks too, so it reads the intent and no table. */
  isSound(intent: Intent): boolean;
  /** Its `amount` may be `WHOLE_BALANCE`. */
  takesWholeBalance?: true;
  /** The hash of the code that it would put on chain, for the gate. */
  gatedCode?(operation: Operation): string | undefined;
  /** In place of the advice that its flow would get. */
  nextStep?(request: Status): NextStep;
}

/** What the product is built with. Replay depends on it, so none of it comes from settings. */
export interface Registry {
  kinds: ReadonlyMap<string, Kind>;
  traitsOf(chain: string): ChainTraits;
  storedTraitsOf(chain: string): StoredTraits;
  /** The contract that may be paid and approved on a chain without being listed. */
  routerOf(chain: string): string | undefined;
}
