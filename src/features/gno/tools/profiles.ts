import { join } from 'shlex';
import * as z from 'zod';
import { WaybillError } from '../../../core/errors.js';
import { MAKES_ONCE, READS_HOME, READS_WORLD } from '../../../tools/annotations.js';
import { defineTool } from '../../../tools/tool.js';
import { assertMayReach } from '../../../util/url-policy.js';
import { gnoOf } from '../context.js';
import { findChain } from '../profiles/discover.js';
import { assertNewProfileName, assertPlainUrl } from '../profiles/fields.js';
import { isTestnet, type Profile } from '../profiles/profile.js';

const Text = z.string().max(2048);

/** gnomcp takes an empty argument for one that was left out. */
const optional = (description: string) =>
  Text.transform((text) => text || undefined)
    .optional()
    .describe(description);

const GNOWEB_URL = 'Any page of a gnoweb site, which names its chain and RPC URL.';

const CHAIN_ERRORS = [
  'invalid_arguments',
  'invalid_profile_name',
  'profile_reserved',
  'gnoweb_discovery_failed',
  'gnoweb_rpc_unusable',
  'url_forbidden',
  'invalid_rpc_url',
  'chain_id_malformed',
  'chain_forbidden',
] as const;

function persistCommand(profile: Omit<Profile, 'source'>): string {
  const flags = Object.entries({
    '--rpc': profile.rpcUrl,
    '--chain-id': profile.chainId,
    '--indexer-url': profile.indexerUrl,
    '--faucet-service-url': profile.faucetServiceUrl,
    '--faucet-url': profile.faucetUrl,
  }).flatMap(([flag, value]) => (value ? [flag, value] : []));
  return join(['waybill', 'gno', 'profile', 'add', profile.name, ...flags]);
}

/** In a file, a service's URL may carry a credential before its host or in its query. */
const redacted = (url: string | undefined) =>
  url?.replace(/\/\/[^/?#]*@/, '//[redacted]@').replace(/\?.*/, '?[redacted]');

export const profileView = (profile: Profile) => ({
  name: profile.name,
  chain_id: profile.chainId,
  kind: isTestnet(profile) ? 'testnet' : 'local',
  sunset: profile.sunset ?? false,
  source: profile.source,
  rpc_url: profile.rpcUrl,
  gnoweb_url: redacted(profile.gnowebUrl),
  tx_indexer_url: redacted(profile.indexerUrl),
  faucet_service_url: redacted(profile.faucetServiceUrl),
  faucet_url: redacted(profile.faucetUrl),
  master_address: profile.masterAddress,
});

export const gnoProfileList = defineTool({
  name: 'gno_profile_list',
  description:
    "List the profiles, with each one's chain id, URLs and source: built-in, the user's global file, the project's file, the explicit file, or a tool call. Dials nothing.",
  input: z.strictObject({}),
  annotations: READS_HOME,
  connectTokens: 'all',
  errors: [],
  run: async (context) => ({ profiles: gnoOf(context).profiles().map(profileView) }),
});

export const gnoConnect = defineTool({
  name: 'gno_connect',
  description:
    "Read a chain's id and RPC URL from a gnoweb page, and return the command with which the user saves them as a profile. Changes nothing and does not dial the node. To use the chain now, call gno_profile_add.",
  input: z.strictObject({
    gnoweb_url: Text.describe(GNOWEB_URL),
    name: optional("The profile's name in the command. Default: the chain id."),
  }),
  annotations: READS_WORLD,
  connectTokens: 'none',
  errors: CHAIN_ERRORS,
  async run(context, input) {
    if (input.name) assertNewProfileName(input.name);
    const options = { testnets: gnoOf(context).testnets, trust: 'outside', signal: context.signal } as const;
    const chain = await findChain({ gnowebUrl: input.gnoweb_url }, options);
    const name = input.name ?? chain.chainId.replaceAll('.', '-');
    return {
      rpc: chain.rpcUrl,
      chain_id: chain.chainId,
      name,
      command: persistCommand({ ...chain, name }),
      read_only: false,
      next: 'The page chose `rpc` and `chain_id`. Call gno_profile_add to use them until this server ends, or have the user run `command` and restart it.',
    };
  },
});

export const gnoProfileAdd = defineTool({
  name: 'gno_profile_add',
  description:
    'Add a profile for a development chain or testnet until this server ends. Give either rpc_url with chain_id, or gnoweb_url. The node must report that chain id. It can replace a profile that this tool added, and no other.',
  input: z.strictObject({
    name: Text.describe('Lower-case letters, digits, hyphens and underscores.'),
    rpc_url: optional("The node's http or https URL."),
    chain_id: optional('Such as "dev" or "test11". Mainnet ids are refused.'),
    gnoweb_url: optional(GNOWEB_URL),
    tx_indexer_url: optional("The indexer's full URL, /graphql/query included. Turns on the indexer tools."),
    faucet_service_url: optional('A faucet that gno_faucet_fund calls.'),
    faucet_url: optional('A faucet page for the user to visit.'),
  }),
  annotations: MAKES_ONCE,
  connectTokens: 'none',
  errors: [
    ...CHAIN_ERRORS,
    'profile_immutable',
    'too_many_requests',
    'invalid_indexer_url',
    'invalid_config',
    'chain_unreachable',
    'chain_id_mismatch',
  ],
  async run(context, { name, ...input }) {
    const gno = gnoOf(context);
    if (gno.profiles().some((profile) => profile.name === name && profile.source !== 'tool')) {
      throw new WaybillError('profile_immutable', {
        message: `Profile "${name}" was loaded at start, so no tool can replace it.`,
        hint: 'Choose another name.',
        name,
      });
    }
    assertNewProfileName(name);
    const { tx_indexer_url: indexerUrl, faucet_service_url: faucetServiceUrl, faucet_url: faucetUrl } = input;
    assertPlainUrl(indexerUrl, 'indexer');
    assertPlainUrl(faucetServiceUrl, 'faucet');
    assertPlainUrl(faucetUrl, 'faucet');
    const chain = await findChain(
      { gnowebUrl: input.gnoweb_url, rpcUrl: input.rpc_url, chainId: input.chain_id },
      { testnets: gno.testnets, trust: 'outside', signal: context.signal },
    );
    for (const url of [chain.rpcUrl, indexerUrl, faucetServiceUrl, faucetUrl])
      if (url) assertMayReach(new URL(url));
    const profile: Profile = { name, source: 'tool', ...chain, indexerUrl, faucetServiceUrl, faucetUrl };
    await gno.add(profile);
    return {
      name,
      chain_id: profile.chainId,
      rpc_url: profile.rpcUrl,
      source: input.gnoweb_url ? 'gnoweb' : 'explicit',
      persisted: false,
      persist_command: persistCommand(profile),
      read_only: false,
      next: `Pass profile="${name}" to the other tools. It lasts until this server ends, unless the user runs \`persist_command\`.`,
    };
  },
});
