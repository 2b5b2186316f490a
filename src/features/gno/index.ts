import * as z from 'zod';
import type { Home } from '../../config/home.js';
import { invalidConfig } from '../../config/invalid.js';
import { defineSettings } from '../../config/settings.js';
import { namespaceOf } from '../../core/chain.js';
import { toWaybillError } from '../../core/errors.js';
import { asksForScripts } from '../../policy/policy.js';
import type { Feature } from '../feature.js';
import { withTwoDashes } from './commands/go-flags.js';
import { GNO_ERROR_CODES } from './errors.js';
import { GNO_KINDS } from './kinds/index.js';
import { MAX_KEYS_VARIABLE, maxKeysIn } from './profiles/max-keys.js';

const ChainIds = z.array(z.string()).optional();

const loadHost = async (home: Home) => new (await import('./host.js')).GnoHost(home);

/** Reads, writes, keys and sessions on gno.land. It replaces gnomcp. */
export const gno = {
  kinds: GNO_KINDS,
  errors: GNO_ERROR_CODES,
  settings: defineSettings({
    tables: { gno: z.strictObject({ testnets: ChainIds, blocks_on_demand: ChainIds }).optional() },
    read: ({ gno }) => ({ gnoTestnets: gno?.testnets ?? [], gnoBlocksOnDemand: gno?.blocks_on_demand ?? [] }),
  }),
  variables: {
    prefix: 'GNOMCP_',
    paths: ['GNOMCP_CONFIG', 'GNOMCP_AUDIT_PATH', 'GNOMCP_AGENT_KEYS_PATH', 'GNOMCP_SESSIONS_PATH'],
    bounds: [MAX_KEYS_VARIABLE],
    check: (env) =>
      void maxKeysIn(env, (fault) => {
        throw invalidConfig(`${fault}.`, 'Correct it, or unset it.');
      }),
  },
  toolsets: { gno: async () => (await import('./tools/index.js')).gnoToolset() },
  commands: [
    { words: ['gno'], load: async () => (await import('./commands/server.js')).gnoCommands },
    { words: ['gno'], load: async () => (await import('./commands/profile.js')).gnoProfileCommands },
    { words: ['gno'], load: async () => (await import('./commands/tools.js')).gnoToolCommands },
  ],
  commandGroups: {
    'gno profile': "Manage gno.land's profiles",
    'gno key': 'Manage agent keys, and move coins between them',
    'gno session': 'Let an agent act as you, within bounds',
    'gno auth': 'Show the sessions',
    'gno cla': "Read and sign a chain's contributor agreement",
    'gno faucet': "Ask a testnet's faucet for coins",
    'gno audit': "Print gno.land's writes, in gnomcp's format",
  },
  respell: withTwoDashes,
  async drivers(home, usedChains) {
    if (!usedChains.some((chain) => namespaceOf(chain) === 'gno')) return [];
    // A fault in the profiles must not stop a command that may have nothing to do with them.
    const host = await loadHost(home).catch((error: unknown) =>
      home.report(`gno.land's chains cannot be reached: ${toWaybillError(error).message}`),
    );
    return host?.drivers ?? [];
  },
  async probes(home) {
    const [host, { gnoProbes }] = await Promise.all([loadHost(home), import('./probes.js')]);
    return (lanes) => gnoProbes(host, lanes);
  },
  leftToOperator: (chain, rules) => namespaceOf(chain) === 'gno' && asksForScripts(rules) && 'scripts',
} satisfies Feature;

declare module '../../config/settings.js' {
  interface Settings {
    /** Chain ids that the user has listed as testnets. */
    gnoTestnets: string[];
    gnoBlocksOnDemand: string[];
  }
}
