/** The codes of the services behind the `node` toolset. */
export const SERVICE_ERROR_CODES = {
  service_unavailable: ['failed', 'Kubo, Citrate Core or the faucet could not be reached. Nothing was done.'],
  service_refused: ['failed', 'Kubo, Citrate Core or the faucet answered with an error.'],
  service_unproven: ['failed', "The program at Citrate Core's URL did not prove that it knows the token."],
  faucet_challenge: ['failed', 'The faucet wants a person to pass a challenge on its page.'],
  memory_too_large: ['failed', 'A shared folder holds more than can be searched.'],
} as const;
