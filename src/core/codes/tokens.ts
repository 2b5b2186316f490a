/** The codes of connect tokens. They are part of `ERROR_CODES`. */
export const TOKEN_ERROR_CODES = {
  token_invalid: ['locked', 'The connect token has been revoked or has expired.'],
  token_forbidden: ['policy', 'The connect token may not do that, or not with that account or chain.'],
  token_exists: ['failed', 'A live connect token already has that name.'],
  token_not_found: ['failed', 'No connect token has that name.'],
  binding_required: [
    'usage',
    'There are several accounts or chains, and no connect token says which to use.',
  ],
} as const;
