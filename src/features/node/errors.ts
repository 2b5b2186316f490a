/** The codes of the `node` toolset. */
export const NODE_ERROR_CODES = {
  rpc_error: ['failed', 'The node answered a read with an error, such as a revert.'],
  result_too_large: ['failed', 'The answer is too large to return. Ask for less.'],
  precompile_silent: ['failed', 'The node did not give the answer that the precompile should.'],
  abi_unavailable: ['failed', 'The explorer gave no usable answer.'],
  service_unavailable: ['failed', 'Kubo, Citrate Core or the faucet could not be reached. Nothing was done.'],
  service_refused: ['failed', 'Kubo, Citrate Core or the faucet answered with an error.'],
  service_unproven: ['failed', "The program at Citrate Core's URL did not prove that it knows the token."],
  faucet_rate_limited: ['failed', 'The faucet will grant nothing more for now.'],
  faucet_challenge: ['failed', 'The faucet wants a person to pass a challenge on its page.'],
  memory_too_large: ['failed', 'A shared folder holds more than can be searched.'],
} as const;

declare module '../../core/error-codes.js' {
  interface ErrorTables {
    node: typeof NODE_ERROR_CODES;
  }
}
