import { homedir } from 'node:os';
import { resolve } from 'node:path';
import * as z from 'zod';
import { isGnoAddress } from '../../../chains/gno/address.js';
import type { Home } from '../../../config/home.js';
import { pathIn } from '../../../config/places.js';
import { WaybillError } from '../../../core/errors.js';
import { scrub } from '../../../core/text.js';
import { defineCommand } from '../../../tools/commands/command.js';
import { table } from '../../../tools/commands/render.js';
import { findChain } from '../profiles/discover.js';
import { editProfilesFile } from '../profiles/edit.js';
import { assertNewProfileName, assertPlainUrl } from '../profiles/fields.js';
import { loadProfiles, profilePlaces, trustProjectFile } from '../profiles/load.js';
import { globalProfilesFile } from '../profiles/profiles-file.js';
import { profileView } from '../tools/profiles.js';

const optional = (description: string) => z.string().min(1).optional().describe(description);

const name = z.string().describe("The profile's name.");
const fileToEdit = optional('The file to change. Default: ~/.config/gnomcp/profiles.toml.');

const pathToEdit = (config: string | undefined) => resolve(config ?? globalProfilesFile(homedir()));

const placesOf = (home: Home) => profilePlaces(home, home.settings().gnoTestnets);

function assertMaster(address: string | undefined): void {
  if (address === undefined || isGnoAddress(address)) return;
  // Never echoed, as it may be a seed phrase.
  throw new WaybillError('invalid_master_address', {
    message: '--master is not a gno.land address.',
    hint: 'Give the public g1… address that `gnokey list` shows.',
  });
}

export const gnoProfileCommands = [
  defineCommand({
    path: 'gno profile add',
    summary: 'Save a profile, replacing one of that name. The node is not dialled.',
    example: 'waybill gno profile add mychain --rpc https://rpc.example:443 --chain-id test99',
    input: z.strictObject({
      name,
      fromGnoweb: optional('A gnoweb page from which to read the RPC URL and chain id.'),
      rpc: optional("The node's URL."),
      chainId: optional('That of a development chain or a testnet.'),
      master: optional('Your g1… address, for which sessions are proposed.'),
      indexerUrl: optional("The indexer's full URL, /graphql/query included."),
      faucetServiceUrl: optional('A faucet that gno_faucet_fund calls.'),
      faucetUrl: optional('A faucet page to visit.'),
      config: fileToEdit,
    }),
    positional: ['name'],
    async run(cli, input) {
      assertNewProfileName(input.name);
      assertMaster(input.master);
      assertPlainUrl(input.indexerUrl, 'indexer');
      assertPlainUrl(input.faucetServiceUrl, 'faucet');
      assertPlainUrl(input.faucetUrl, 'faucet');
      const { rpcUrl, chainId } = await findChain(
        { gnowebUrl: input.fromGnoweb, rpcUrl: input.rpc, chainId: input.chainId },
        { testnets: cli.home.settings().gnoTestnets, trust: 'trusted' },
      );
      const path = pathToEdit(input.config);
      const replaced = editProfilesFile(path, input.name, {
        'rpc-url': rpcUrl,
        'chain-id': chainId,
        'master-address': input.master,
        'tx-indexer-url': input.indexerUrl,
        'faucet-service-url': input.faucetServiceUrl,
        'faucet-url': input.faucetUrl,
      });
      return {
        value: { name: input.name, chain_id: chainId, rpc_url: rpcUrl, path, replaced },
        lines: [
          `${replaced ? 'Replaced' : 'Added'} profile "${input.name}" in ${path}: ${chainId} at ${rpcUrl}`,
          'A running server sees it after a restart.',
        ],
      };
    },
  }),

  defineCommand({
    path: 'gno profile list',
    summary: 'List the profiles, and where each comes from.',
    example: 'waybill gno profile list',
    input: z.strictObject({
      config: optional('A file whose profiles override all others. Default: GNOMCP_CONFIG.'),
    }),
    async run(cli, { config }) {
      const explicitFile = config ?? pathIn(cli.env, 'GNOMCP_CONFIG');
      const profiles = loadProfiles({ ...placesOf(cli.home), explicitFile }).map(profileView);
      const rows = profiles.map((each) => [
        each.name,
        each.chain_id,
        each.rpc_url,
        each.source,
        each.master_address,
      ]);
      return { value: { profiles }, lines: table([['NAME', 'CHAIN', 'RPC', 'SOURCE', 'MASTER'], ...rows]) };
    },
  }),

  defineCommand({
    path: 'gno profile remove',
    summary: "Remove a saved profile. Its chain's keys stay in the vault.",
    example: 'waybill gno profile remove mychain',
    input: z.strictObject({ name, config: fileToEdit }),
    positional: ['name'],
    async run(_cli, { name, config }) {
      const path = pathToEdit(config);
      if (!editProfilesFile(path, name)) {
        throw new WaybillError('unknown_profile', {
          message: `${path} has no profile "${scrub(name)}".`,
          hint: '`waybill gno profile list` shows where each comes from. A built-in one cannot be removed.',
        });
      }
      return { value: { name, path, removed: true }, lines: [`Removed profile "${name}" from ${path}.`] };
    },
  }),

  defineCommand({
    path: 'gno profile trust',
    summary: "Let this folder's profiles.toml override profiles and loosen limits, until the file changes.",
    example: 'waybill gno profile trust',
    input: z.strictObject({}),
    async run(cli) {
      const value = trustProjectFile(placesOf(cli.home));
      const allowed = value.allows.map((privilege) => `  ${privilege}`);
      return { value, lines: [`Trusted ${value.path} as it now reads.`, ...allowed] };
    },
  }),
];
