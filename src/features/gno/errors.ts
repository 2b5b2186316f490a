import { GNO_CHAIN_ERROR_CODES } from '../../chains/gno/errors.js';
import { ERROR_CODES, type ErrorCode } from '../../core/error-codes.js';

/** The codes of the `gno` toolset. Those that gnomcp has keep its names. */
export const GNO_ERROR_CODES = {
  ...GNO_CHAIN_ERROR_CODES,
  unknown_profile: ['usage', 'No profile has that name, or that profile cannot do this.'],
  invalid_profile_name: ['usage', "The profile's name is malformed."],
  profile_reserved: ['usage', "The profile's name is reserved."],
  profile_immutable: ['usage', 'A profile that was loaded at start cannot be replaced by a tool.'],
  profile_untrusted: [
    'policy',
    "A project's profiles.toml overrides or loosens something, and has not been trusted.",
  ],
  invalid_rpc_url: ['usage', 'The RPC URL is malformed.'],
  invalid_indexer_url: ['usage', 'The indexer URL is malformed.'],
  chain_id_malformed: ['usage', 'The chain id is malformed.'],
  chain_forbidden: ['policy', 'The chain id is not that of a development chain or a known testnet.'],
  gnoweb_discovery_failed: ['failed', 'The page could not be read, or does not name its chain.'],
  gnoweb_rpc_unusable: ['failed', 'The page names an RPC URL that cannot be used from here.'],

  package_not_found: ['failed', 'The chain has no such package, realm or file.'],
  symbol_not_found: ['failed', 'The package declares none of those symbols.'],
  query_failed: ['failed', 'The node refused the query.'],
  indexer_failed: ['failed', 'The indexer gave no usable answer.'],
  filter_unsupported: ['usage', 'The chain has no tags or categories to filter by.'],

  agent_identity_unavailable: ['failed', 'That agent key does not exist on this chain.'],
  invalid_key_name: ['usage', "The key's name is malformed."],
  key_already_exists: ['failed', 'A key of that name already exists on this chain.'],
  key_cap_reached: ['failed', 'This chain already has as many agent keys as are allowed.'],
  key_generation_unsupported: ['failed', 'A development chain signs with the public test1 key.'],
  key_deletion_unsupported: ['failed', 'Keys can be deleted only on a testnet.'],
  key_has_funds: ['failed', 'The key holds funds, and neither `sweep_to` nor `force` was given.'],
  invalid_sweep_target: ['usage', 'A key cannot be swept to itself.'],
  same_account: ['usage', 'Both key names give one address.'],
  invalid_send: ['usage', '`send` is not a list of coins.'],
  key_ignored_for_session: ['usage', '`key` was given with `identity=session`.'],
  session_unmanaged: ['failed', 'This home has no record of that session.'],
  no_master_address: ['usage', 'Neither the profile nor the call names a master address.'],
  invalid_master_address: ['usage', 'The master address is not a gno.land address.'],
  hash_required: ['usage', "The agreement's hash is empty."],
  cla_hash_not_found: ['failed', "The agreement's page shows no hash."],
  transaction_replaced: ['failed', "Another transaction used the write's sequence."],
  faucet_refused: ['failed', 'The faucet refused the grant.'],
  faucet_rate_limited: ['failed', 'The faucet will grant nothing more for now.'],
  import_failed: ['failed', "One of gnomcp's key or session files could not be read."],
} as const;

/** The journal stores a failure's code as a plain string. */
export const isKnownCode = (code: string): code is ErrorCode =>
  Object.hasOwn(GNO_ERROR_CODES, code) || Object.hasOwn(ERROR_CODES, code);

declare module '../../core/error-codes.js' {
  interface ErrorTables {
    gno: typeof GNO_ERROR_CODES;
  }
}
