import type { OutgoingHttpHeaders, ServerResponse } from 'node:http';

/** A request that goes no further, and the status that says why. */
export class Refusal extends Error {
  constructor(
    readonly status: number,
    message: string,
    readonly more: { headers?: OutgoingHttpHeaders; data?: object } = {},
  ) {
    super(message);
  }
}

export function send(
  response: ServerResponse,
  status: number,
  body?: object,
  headers: OutgoingHttpHeaders = {},
): void {
  response.statusCode = status;
  for (const [name, value] of Object.entries(headers))
    if (value !== undefined) response.setHeader(name, value);
  if (body) response.setHeader('content-type', 'application/json');
  response.end(body && JSON.stringify(body));
}

/** Several messages in one reply, as an event stream that ends at once. */
export function sendEvents(response: ServerResponse, messages: readonly object[]): void {
  response.setHeader('content-type', 'text/event-stream');
  response.end(messages.map((message) => `event: message\ndata: ${JSON.stringify(message)}\n\n`).join(''));
}
