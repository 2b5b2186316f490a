import {
  CLIENT_CAPABILITIES_META_KEY,
  type InputRequiredResult,
  inputRequired,
  type Server,
  type ServerContext,
} from '@modelcontextprotocol/server';
import { isRecord } from '../core/json.js';
import { awaitsOperator, isAskedFor } from '../engine/index.js';
import { requestPage } from '../queries/notices.js';
import type { Context, Tool } from '../tools/tool.js';

const REMEMBERED = 1000;
const MESSAGE =
  'This request waits for an operator. If you are one, open it in the Waybill console to approve or reject it.';

/** Offers a client that takes URL elicitation the link to a request that awaits an operator, once for each request. */
export class ApprovalLinks {
  readonly #offered = new Set<string>();

  /** A server knows its address only once it listens. */
  constructor(public consoleUrl?: string) {}

  /** Returns a result to give in place of the tool's. The stateless revision can ask only that way, and the client then repeats its call. */
  async offer(
    server: Server,
    { mcpReq }: ServerContext,
    { engine }: Context,
    tool: Tool,
    value: object,
  ): Promise<InputRequiredResult | undefined> {
    const envelope: Record<string, unknown> | undefined = mcpReq.envelope;
    const stateless = envelope?.[CLIENT_CAPABILITIES_META_KEY];
    const client = stateless ?? server.getClientCapabilities();
    const takesLinks =
      isRecord(client) && isRecord(client.elicitation) && client.elicitation.url !== undefined;
    const { readOnlyHint, idempotentHint } = tool.annotations;
    if (
      !this.consoleUrl ||
      !takesLinks ||
      readOnlyHint ||
      mcpReq.inputResponses ||
      (stateless && !idempotentHint)
    )
      return undefined;

    const id = isRecord(value) ? (value.requestId ?? value.id) : undefined;
    // The call has succeeded, so a journal that cannot be read must not turn it into an error.
    const request =
      typeof id === 'string' && (await engine.read((state) => state.request(id)).catch(() => undefined));
    if (!request || !awaitsOperator(request) || !isAskedFor(request) || this.#offered.has(request.id))
      return undefined;
    this.#offered.add(request.id);
    for (const oldest of [...this.#offered].slice(0, -REMEMBERED)) this.#offered.delete(oldest);

    const link = { message: MESSAGE, url: requestPage(this.consoleUrl, request.id) };
    if (stateless) return inputRequired({ inputRequests: { approval: inputRequired.elicitUrl(link) } });
    // The answer says only whether the link was opened, so the call does not wait for it.
    const params = { mode: 'url', elicitationId: request.id, ...link };
    await server.transport?.send(
      { jsonrpc: '2.0', id: `approval-${request.id}`, method: 'elicitation/create', params },
      { relatedRequestId: mcpReq.id },
    );
    return undefined;
  }
}
