import { homedir } from 'node:os';
import type { GnoClient } from '../../chains/gno/client.js';
import { NodeConnection, routeOf } from '../../chains/gno/connection.js';
import { gnoDriver } from '../../chains/gno/driver.js';
import { otherChain } from '../../chains/gno/node.js';
import { httpTransport } from '../../chains/rpc/transport.js';
import type { Home } from '../../config/home.js';
import { pathIn } from '../../config/places.js';
import type { ChainDriver } from '../../core/driver.js';
import { WaybillError } from '../../core/errors.js';
import type { Engine } from '../../engine/index.js';
import type { Cli } from '../../tools/commands/cli.js';
import type { PolicyMode } from '../../tools/session.js';
import { atMost, systemClock } from '../../util/timers.js';
import { lookupFor, resolveOutside, trustOf } from '../../util/url-policy.js';
import type { GnoContext } from './context.js';
import { findOldFiles, type OldFile } from './import/old-files.js';
import { DRIVER_KINDS } from './kinds/index.js';
import { assertAllowedChainId } from './profiles/chain-ids.js';
import { loadProfiles, profilePlaces } from './profiles/load.js';
import { maxKeysIn } from './profiles/max-keys.js';
import { chainOf, isTestnet, type Profile } from './profiles/profile.js';

const PROBE_MS = 2000;
const MAX_PROFILES = 64;

export interface GnoOptions {
  config?: string;
  sessionsPath?: string;
}

/** Wires gno.land's profiles to drivers. No node is contacted until a tool needs it. */
export class GnoHost implements GnoContext {
  readonly testnets: readonly string[];
  readonly maxKeys: number;
  readonly #home: Home;
  readonly #options: GnoOptions;
  readonly #onDemand: readonly string[];
  readonly #profiles = new Map<string, Profile>();
  readonly #chains = new Map<string, { driver: ChainDriver; routes: Map<string, NodeConnection> }>();
  readonly #listeners: (() => void)[] = [];
  #engine: Engine | undefined;
  #default: Promise<string> | undefined;

  constructor(home: Home, options: GnoOptions = {}) {
    this.#home = home;
    this.#options = options;
    this.testnets = home.settings().gnoTestnets;
    this.#onDemand = home.settings().gnoBlocksOnDemand;
    this.maxKeys = maxKeysIn(home.env, (fault, limit) =>
      home.report(`${fault}, so the limit stays at ${limit}.`),
    );
    for (const id of this.testnets) assertAllowedChainId(id, this.testnets);
    const explicitFile = options.config ?? pathIn(home.env, 'GNOMCP_CONFIG');
    const profiles = loadProfiles({ ...profilePlaces(home, this.testnets), explicitFile });
    for (const profile of profiles) this.#register(profile, this.#connect(profile));
  }

  get drivers(): ChainDriver[] {
    return [...this.#chains.values()].map(({ driver }) => driver);
  }

  /** From now on the engine can reach these chains, and those of profiles added later. */
  attach(engine: Engine): this {
    this.#engine = engine;
    for (const driver of this.drivers) engine.drivers.set(driver.info.id, driver);
    return this;
  }

  profiles(): Profile[] {
    return [...this.#profiles.values()].sort((a, b) => (a.name < b.name ? -1 : 1));
  }

  async profile(name: string | undefined): Promise<Profile> {
    // Chosen once, so that two calls that name no profile never go to different chains.
    if (!name) this.#default ??= this.#findDefault();
    const profile = this.#profiles.get(name || (await this.#default) || '');
    if (profile) return profile;
    const names = this.profiles().map((each) => each.name);
    throw new WaybillError('unknown_profile', {
      message: 'No profile has that name.',
      hint: `Use one of: ${names.join(', ')}.`,
    });
  }

  query<T>(profile: Profile, read: (client: GnoClient) => Promise<T>): Promise<T> {
    return this.#connect(profile).use(read);
  }

  async add(profile: Profile): Promise<void> {
    assertAllowedChainId(profile.chainId, this.testnets);
    if (this.#profiles.size >= MAX_PROFILES && !this.#profiles.has(profile.name)) {
      throw new WaybillError('too_many_requests', {
        message: `There are already ${MAX_PROFILES} profiles.`,
        hint: 'Replace one that a tool added.',
      });
    }
    // Each connection checks the address too, but only this check can report why it is forbidden.
    await resolveOutside(new URL(profile.rpcUrl)).catch((error: unknown) => {
      if (error instanceof WaybillError) throw error;
    });
    const connection = this.#connect(profile);
    const { chainId } = await connection.use((client) => client.status(), []);
    if (chainId !== profile.chainId) throw otherChain(profile.chainId, chainId);
    this.#register(profile, connection);
    for (const listener of this.#listeners) listener();
  }

  onChange(listener: () => void): void {
    this.#listeners.push(listener);
  }

  oldFiles(): OldFile[] {
    const { sessionsPath } = this.#options;
    return findOldFiles({ env: this.#home.env, userHome: homedir(), sessionsPath });
  }

  hasOldKey(profile: Profile, name: string): boolean {
    return this.oldFiles().some(
      (file) => file.kind === 'key' && file.profile === profile.name && file.name === name,
    );
  }

  async oldKeysNotice(only?: Profile): Promise<string | undefined> {
    const held =
      (await this.#engine?.read((state) => [...state.accounts.values()].map(({ binding }) => binding))) ?? [];
    const missing = this.oldFiles().filter(({ profile: profileName, name }) => {
      const profile = this.#profiles.get(profileName);
      if (only && only.name !== profileName) return false;
      return !held.some(
        (binding) => binding?.name === name && (!profile || binding.chain === chainOf(profile)),
      );
    });
    if (missing.length === 0) return undefined;
    return `gnomcp has left ${missing.length} key or session file(s) that are not in this vault. The user brings them in with \`waybill gno import\`, which is best done before making new keys.`;
  }

  makesBlocksOnDemand(profile: Profile): boolean {
    return !isTestnet(profile) || this.#onDemand.includes(profile.chainId);
  }

  #connect({ chainId, rpcUrl, source }: Profile): NodeConnection {
    const known = this.#chains.get(chainId)?.routes.get(routeOf(rpcUrl));
    if (known) return known;
    const url = new URL(rpcUrl);
    const transport = httpTransport(url, { lookup: lookupFor(url, trustOf(source)) });
    return new NodeConnection(chainId, transport, systemClock);
  }

  #register(profile: Profile, connection: NodeConnection): void {
    const routes = this.#chains.get(profile.chainId)?.routes ?? new Map<string, NodeConnection>();
    if (routes.size === 0) {
      const onDemand = this.makesBlocksOnDemand(profile);
      const driver = gnoDriver(profile.chainId, routes, systemClock, onDemand, DRIVER_KINDS);
      this.#chains.set(profile.chainId, { routes, driver });
    }
    routes.set(routeOf(profile.rpcUrl), connection);
    this.#profiles.set(profile.name, profile);
    if (this.#engine) this.attach(this.#engine);
  }

  async #findDefault(): Promise<string> {
    const locals = this.profiles().filter((profile) => !isTestnet(profile) && profile.source !== 'tool');
    const live = new Set<Profile>();
    const probe = async (profile: Profile) => {
      if ((await this.#connect(profile).use((client) => client.status(), [])).chainId === profile.chainId)
        live.add(profile);
    };
    await atMost(systemClock, PROBE_MS, Promise.allSettled(locals.map(probe)));
    // A project's file must not draw writes away from the user's own node.
    const answering = locals.filter((profile) => live.has(profile));
    return (answering.find(({ source }) => source !== 'project') ?? answering[0])?.name ?? 'testnet';
  }
}

/** A session for a command that runs the gno tools. Their profiles are checked before the home is touched. */
export async function openGno(cli: Cli, policyMode: PolicyMode, options: GnoOptions) {
  const host = new GnoHost(cli.home, options);
  const session = await cli.open(policyMode, {});
  return { ...session, gno: host.attach(session.engine) };
}
