/** The codes of `waybill serve` and its relay. */
export const SERVING_ERROR_CODES = {
  port_unavailable: ['failed', 'The port is taken, or this user may not listen on it.'],
  server_unreachable: ['failed', 'The relay found no server. Nothing was sent.'],
  server_unproven: [
    'failed',
    'What listens on the port did not prove that it knows the token. Nothing was sent.',
  ],
} as const;
