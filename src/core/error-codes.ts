/** What a script should conclude from an error. The CLI's exit code follows from it. */
export type ErrorClass = 'failed' | 'usage' | 'policy' | 'locked' | 'unknown';

/** Error codes, each with its class and meaning. The reference page is made from these. */
export type ErrorTable = Record<string, readonly [ErrorClass, string]>;

export const ERROR_CODES = {
  invalid_arguments: ['usage', 'An argument is missing, unknown or of the wrong shape.'],
  invalid_amount: ['usage', 'An amount is not a plain decimal string that the asset can represent.'],
  invalid_address: [
    'usage',
    "An address is malformed or its checksum is wrong, or a recipient's name is no payee's.",
  ],
  invalid_rows: ['usage', 'Rows of a payout or of a file cannot be used. `problems` names each.'],
  invalid_secret: ['usage', 'The input is not a valid mnemonic or private key.'],
  invalid_config: ['usage', 'A setting cannot be honoured.'],
  unknown_tool: ['usage', 'This server has no tool of that name.'],
  confirmation_required: ['usage', 'The command asks before it acts, and there is no terminal to ask on.'],
  unsupported_chain: ['usage', 'The chain is not configured or, for a read, policy has turned it off.'],
  unsupported_asset: ['usage', 'The asset is not a name known on that chain, nor the address of a token.'],
  reserved_recipient: [
    'usage',
    "The recipient is the zero address, a precompile, a system address or the token's own contract.",
  ],

  policy_denied: ['policy', 'The policy in force refuses the request. `rule` names the bound.'],
  contract_recipient: ['policy', 'The recipient is a contract that the policy does not list.'],
  fee_above_policy: ['policy', "A higher fee ceiling would pass the policy's `max_fee`."],
  policy_looser: ['policy', 'The configured policy is looser than the one in force.'],
  frozen: ['policy', 'The home is frozen, so nothing new is signed.'],
  operator_required: ['policy', "The act needs an operator's signature."],
  quorum_pending: [
    'unknown',
    'The change needs more operators, and waits for them as the request in `requestId`.',
  ],
  quorum_unreachable: ['policy', 'The home would have fewer operators than a quorum of its policy needs.'],
  change_outdated: ['failed', 'What a change was to alter has been altered since it was proposed.'],
  possible_duplicate: [
    'policy',
    'A transaction that the journal has no request for has the same effect, so a person must decide.',
  ],
  request_rejected: ['policy', 'The operator rejected the request.'],

  master_key_missing: ['locked', 'The vault exists and no master key was given for it.'],
  master_key_invalid: ['locked', 'The master key is not 32 bytes of base64 or hex.'],
  wrong_master_key: ['locked', 'The master key does not open this vault.'],
  wrong_passphrase: ['locked', "The passphrase does not open that operator's key."],
  wrong_passkey: ['locked', 'The passkey is not enrolled here, or it signed something else.'],
  wrong_recovery_code: ['locked', 'The recovery code does not belong to this home.'],

  outcome_unknown: ['unknown', 'The journal could not be written. Retry with the same idempotency key.'],

  account_not_found: ['failed', 'No account has that id.'],
  account_exists: ['failed', 'An account with that key is already in the vault.'],
  account_in_use: ['failed', 'The account still has funds or open requests.'],
  payee_not_found: ['failed', 'No payee has that name.'],
  operator_not_found: ['failed', 'No operator has that name.'],
  passkey_not_found: ['failed', 'No passkey has that id.'],
  operator_exists: ['failed', 'That operator, or a first operator, already exists.'],
  last_operator: ['failed', 'The only operator cannot be removed.'],
  request_not_found: ['failed', 'No request has that id, key or hash.'],
  request_not_pending: ['failed', 'The request is not in a state where that can be done.'],
  request_cancelled: ['failed', 'The request was cancelled before it was signed.'],
  idempotency_conflict: ['failed', 'The idempotency key belongs to a different request.'],
  idempotency_key_retired: ['failed', 'The key may have been paid by a transaction that the journal lost.'],
  digest_mismatch: ['failed', 'The digest is not the one that the simulation gave.'],
  simulation_expired: ['failed', 'The simulation is too old to be signed.'],
  simulation_failed: ['failed', 'The transaction does not succeed when the node runs it.'],
  effects_changed: ['failed', 'Run again before signing, the transaction does worse than was approved.'],
  asset_refused: ['failed', 'The token did not revert, and did not do what was asked either.'],
  insufficient_funds: ['failed', 'The balance, less what is in flight, does not cover the outflows.'],
  fee_above_max: ['failed', 'The network fee is above `maxFee`.'],
  fee_above_ceiling: ['failed', 'The fee that is needed now is above the approved ceiling.'],
  too_many_requests: ['failed', 'A limit on open requests, attempts or calls in progress was reached.'],
  lane_busy: [
    'failed',
    "A stranger's pending transaction, one signed by hand, or an allowance that is not yet mined holds the account's lane.",
  ],
  nonce_drift: ['failed', 'The chain shows a nonce used that the journal cannot explain.'],
  not_reconciled: ['failed', 'A restored or repaired home does not yet agree with the chain.'],
  chain_id_mismatch: ['failed', 'The node reports another chain id than the configured one.'],
  history_mismatch: ['failed', "The node shows another history than the one that the account's lane is on."],
  chain_reset: ['failed', 'The chain was reset while the request was open.'],
  stale_block: ['failed', "The node's latest block is too old, or ahead of this machine's clock."],
  revalidation_stale: ['failed', 'The process stalled between checking the chain and signing.'],
  chain_unreachable: ['failed', 'No node gave a usable answer in time.'],
  signer_unavailable: [
    'failed',
    "An account's remote signer is slow, throttled or down. It may pass by itself.",
  ],
  signer_refused: ['failed', "An account's remote signer cannot be used until the operator mends it."],
  key_not_held: ['failed', "The account's key is in a remote signer, so Waybill cannot show it."],
  indexing: ['failed', "The server is still building the journal's index, so the call did nothing."],
  lock_timeout: ['unknown', "Another process held the journal's lock for too long."],
  database_unavailable: ['unknown', 'The database that holds the journal gave no usable answer in time.'],
  approval_invalid: ['failed', 'Custody found that the approval does not cover what it was asked to sign.'],
  journal_damaged: ['failed', 'A line of the journal is not what was written. `line` names it.'],
  journal_missing: ['failed', "The vault's journal is missing or empty."],
  journal_mismatch: [
    'failed',
    'The journal is not the expected one: its key or head differs, or its file was replaced.',
  ],
  journal_moved: ['failed', 'The journal is kept elsewhere, or its move was not finished.'],
  vault_missing: ['failed', "The journal's vault is missing."],
  vault_damaged: ['failed', 'The vault file is not what was written.'],
  backup_damaged: ['failed', 'The backup file is not what was written.'],
  foreign_format: ['failed', 'A file or setting is in a format that is not ours. It was left untouched.'],
  newer_format: ['failed', 'A file was written by a newer version of Waybill.'],
  file_exists: ['failed', 'The command would overwrite a file, or a journal in a database.'],
  io_error: ['failed', 'A file could not be read or written.'],
  anvil_unavailable: ['failed', 'The local development chain could not be started.'],
  internal_error: ['failed', 'A fault in Waybill itself.'],
  authentication_required: ['policy', 'There is no usable session for this write.'],
  session_limit_exceeded: ['policy', "The write costs more than is left of the session's spend limit."],
  url_forbidden: ['policy', 'A URL from a tool call or a web page leads to a private address.'],
  deploy_not_ready: ['policy', 'The deploy gate has not marked exactly that code READY. `failing` says why.'],
  terms_changed: ['failed', 'The terms that are offered now are not those that were approved.'],
  domain_mismatch: ['failed', "A message's EIP-712 domain is not the one that its contract has on chain."],
  plan_mismatch: ['usage', "A transaction is not one of the plan's."],
  token_invalid: ['locked', 'The connect token has been revoked or has expired.'],
  token_forbidden: ['policy', 'The connect token may not do that, or not with that account or chain.'],
  token_exists: ['failed', 'A live connect token already has that name.'],
  token_not_found: ['failed', 'No connect token has that name.'],
  binding_required: [
    'usage',
    'There are several accounts or chains, and no connect token says which to use.',
  ],
  port_unavailable: ['failed', 'The port is taken, or this user may not listen on it.'],
  server_unreachable: ['failed', 'The relay found no server. Nothing was sent.'],
  server_unproven: [
    'failed',
    'What listens on the port did not prove that it knows the token. Nothing was sent.',
  ],
  sign_in_required: ['locked', 'The console has no session for this tab, or it has ended.'],
  too_many_guesses: ['locked', 'The console takes no passphrase for a while, after several wrong ones.'],
} as const satisfies ErrorTable;

/** Each feature adds its own table to this interface, so that its codes are checked as these are. */
export interface ErrorTables {
  shared: typeof ERROR_CODES;
}

export type ErrorCode = { [Table in keyof ErrorTables]: keyof ErrorTables[Table] }[keyof ErrorTables];
