/** The codes of the `node` toolset's chain reads and of the deploy gate. */
export const NODE_ERROR_CODES = {
  rpc_error: ['failed', 'The node answered a read with an error, such as a revert.'],
  result_too_large: ['failed', 'The answer is too large to return. Ask for less.'],
  precompile_silent: ['failed', 'The node did not give the answer that the precompile should.'],
  abi_unavailable: ['failed', 'The explorer gave no usable answer.'],
  deploy_not_ready: ['policy', 'The deploy gate has not marked exactly that code READY. `failing` says why.'],
} as const;
