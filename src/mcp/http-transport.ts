import type { JSONRPCMessage, JSONRPCRequest, RequestId, Transport } from '@modelcontextprotocol/server';

/** Takes a request that the server makes of the client before it replies. */
type OnAsked = (request: JSONRPCMessage) => void;

const CANCELLED = 'notifications/cancelled';

/**
 * A session in which each POST gets one JSON reply. In the SDK's transport a cancelled POST is never ended, and one
 * whose client has gone is not cancelled, so an outcome that nobody received would count as reported.
 */
export class HttpTransport implements Transport {
  onmessage?: (message: JSONRPCMessage) => void;
  onclose?: () => void;
  /** By ids of our own, since a client may use one of its ids twice. */
  readonly #open = new Map<
    RequestId,
    { id: RequestId; answer(reply?: JSONRPCMessage): void; onAsked?: OnAsked }
  >();
  #lastId = 0;

  async start(): Promise<void> {}

  /** The server's reply, or undefined if the message needs none or was cancelled. */
  async exchange(
    message: JSONRPCMessage,
    gone: AbortSignal,
    onAsked?: OnAsked,
  ): Promise<JSONRPCMessage | undefined> {
    if (!('method' in message) || gone.aborted) return undefined;
    if ('id' in message) return this.#ask(message, gone, onAsked);
    if (message.method !== CANCELLED) this.onmessage?.(message);
    else for (const [ours, { id }] of this.#open) if (id === message.params?.requestId) this.#cancel(ours);
    return undefined;
  }

  async send(
    message: JSONRPCMessage,
    { relatedRequestId = '' }: { relatedRequestId?: RequestId } = {},
  ): Promise<void> {
    if ('method' in message && 'id' in message) this.#open.get(relatedRequestId)?.onAsked?.(message);
    if ('method' in message || message.id === undefined) return;
    const open = this.#open.get(message.id);
    this.#open.delete(message.id);
    open?.answer({ ...message, id: open.id });
  }

  async close(): Promise<void> {
    for (const ours of this.#open.keys()) this.#cancel(ours);
    this.onclose?.();
  }

  #ask(request: JSONRPCRequest, gone: AbortSignal, onAsked?: OnAsked): Promise<JSONRPCMessage | undefined> {
    const ours = ++this.#lastId;
    gone.addEventListener('abort', () => this.#cancel(ours));
    return new Promise((answer) => {
      this.#open.set(ours, { id: request.id, answer, onAsked });
      this.onmessage?.({ ...request, id: ours });
    });
  }

  #cancel(ours: RequestId): void {
    this.#open.get(ours)?.answer();
    if (this.#open.delete(ours))
      this.onmessage?.({ jsonrpc: '2.0', method: CANCELLED, params: { requestId: ours } });
  }
}
