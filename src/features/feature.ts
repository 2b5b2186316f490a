import type { EvmChainConfig } from '../chains/evm/config.js';
import type { EvmKinds } from '../chains/evm/kinds.js';
import type { Home } from '../config/home.js';
import type { Env } from '../config/invalid.js';
import type { Settings, SettingsSection } from '../config/settings.js';
import type { ChainDriver } from '../core/driver.js';
import type { ErrorTable } from '../core/error-codes.js';
import type { EngineParts, Kind, Registry } from '../engine/index.js';
import type { ChainRules } from '../policy/policy.js';
import type { CommandFile } from '../tools/commands/command.js';
import type { Probe, UsedLane } from '../tools/probe.js';
import type { Sandbox, SandboxExtra } from '../tools/sandbox.js';
import type { PolicyMode } from '../tools/session.js';
import type { Context, Tool } from '../tools/tool.js';
import type { Toolset } from '../tools/toolset.js';

/** What a feature adds to an open home. */
export interface OpenFeature
  extends Partial<Pick<EngineParts, 'planDriver' | 'services' | 'requiredChecks'>> {
  context?: Partial<Context>;
  /** Its kinds on one EVM chain, by name. */
  evmKinds?(chain: EvmChainConfig): EvmKinds;
  close?(): void;
}

/** All that a feature adds to the product. Functions that return a promise load their part only when it is wanted. */
export interface Feature {
  /** Every kind of write that it can put in the journal. */
  kinds: readonly Kind[];
  errors?: ErrorTable;
  settings?: SettingsSection;
  /** Its environment variables. `waybill setup` runs `check`, then copies `paths` and `bounds` to an MCP client. */
  variables?: {
    prefix: string;
    /** Variables that hold a path. */
    paths?: readonly string[];
    /** Variables that restrict a server, which would be allowed more without them. */
    bounds?: readonly string[];
    check?(env: Env): void;
  };
  /** Called as a home is opened. A process that ignores the settings gets the default ones. */
  open?(home: Home, settings: Settings, policyMode: PolicyMode): OpenFeature;

  toolsets?: Record<string, (registry: Registry) => Promise<Toolset>>;
  /** The tools that the library offers, by their names there. */
  methods?(registry: Registry): Promise<Record<string, Tool>>;
  /** The library's methods that are not tools. */
  library?(context: Context): Record<string, (...args: never[]) => Promise<unknown>>;
  commands?: readonly CommandFile[];
  /** The help text for each group of commands, by the words that they begin with. */
  commandGroups?: Record<string, string>;
  /** Rewrites the command line before it is parsed, to accept the flags of a program that the feature replaces. */
  respell?(argv: readonly string[]): readonly string[];

  /** A chain's swap router, which policy trusts even if it is not listed. */
  routerOf?(chain: string): string | undefined;
  /** For a feature whose chains are not in config.toml: their drivers, if the home has used one of them. */
  drivers?(home: Home, usedChains: readonly string[]): Promise<ChainDriver[]>;
  /** For `waybill doctor`: checks its settings, and returns a function that lists the nodes to probe. */
  probes?(home: Home): Promise<(lanes: readonly UsedLane[]) => Probe[]>;
  /** For `waybill doctor`: which of its writes need an operator's approval under these rules, such as "swaps". */
  leftToOperator?(chain: string, rules: ChainRules): string | false;
  /** Adds to what `waybill dev` offers. */
  sandbox?(sandbox: Sandbox): Promise<SandboxExtra>;
}
