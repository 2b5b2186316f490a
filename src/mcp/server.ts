import {
  CLIENT_INFO_META_KEY,
  ProtocolError,
  ProtocolErrorCode,
  Server,
  type ServerContext,
} from '@modelcontextprotocol/server';
import { toWaybillError, WaybillError } from '../core/errors.js';
import { isRecord } from '../core/json.js';
import { scrub } from '../core/text.js';
import { VERSION } from '../core/version.js';
import { cleanArguments } from '../tools/arguments.js';
import type { Resource } from '../tools/resource.js';
import type { Indexing } from '../tools/session.js';
import type { Context, Tool } from '../tools/tool.js';
import type { EndedCall, Toolset } from '../tools/toolset.js';
import type { ApprovalLinks } from './approval-links.js';
import type { Calls } from './calls.js';
import { isIndexing, untilIndexed } from './indexing.js';
import { listResources, listTemplates, readResource } from './resources.js';
import { failureOf, hintedFor, successOf, toolOf } from './tools.js';

export interface Served {
  tools: readonly Tool[];
  resources: readonly Resource[];
  toolsets: readonly Toolset[];
  /** Present if the list of tools can change. */
  onToolsChanged?(listener: () => void): void;
  indexing?: Indexing;
  links?: ApprovalLinks;
  /** Told of each call once it has ended. */
  onCall?(call: EndedCall): void;
}

interface ServerOptions {
  calls: Calls;
  instructions?: string;
  /** Whether the transport carries messages that answer no request. */
  canPush?: boolean;
  /** Says that the client has gone, in place of the SDK's signal. */
  gone?: AbortSignal;
}

function unknownTool(): ProtocolError {
  const error = new WaybillError('unknown_tool', {
    message: 'This server has no tool of that name.',
    hint: 'See tools/list.',
  });
  return new ProtocolError(ProtocolErrorCode.InvalidParams, `${error.message} ${error.hint}`, error.toJSON());
}

/** A server for one client, not yet connected. What connects it decides the revision. */
export function serverFor(
  context: Context,
  { tools, resources, onToolsChanged, indexing, links }: Served,
  { calls, instructions, canPush, gone }: ServerOptions,
): Server {
  const listChanged = canPush && onToolsChanged !== undefined;
  const capabilities = { tools: listChanged ? { listChanged } : {}, ...(resources[0] && { resources: {} }) };
  const server = new Server({ name: 'waybill', version: VERSION }, { capabilities, instructions });
  // While the journal is being indexed, a tool is listed unless it can be ruled out without reading that.
  function isListed(tool: Tool) {
    const isOffered = tool.isOffered?.(context) ?? true;
    return isIndexing(indexing) ? isOffered !== false : isOffered;
  }

  const onceIndexed = <T>({ mcpReq }: ServerContext, work: () => Promise<T>) =>
    calls.track(untilIndexed(indexing, mcpReq.signal).then(work));

  function contextFor({ mcpReq }: ServerContext): Context & { signal: AbortSignal } {
    const envelope: Record<string, unknown> = mcpReq.envelope ?? {};
    const client = envelope[CLIENT_INFO_META_KEY] ?? server.getClientVersion();
    const name = isRecord(client) && typeof client.name === 'string' ? scrub(client.name) : '';
    const actor = { ...context.actor, kind: 'mcp', name: name || undefined } as const;
    return { ...context, actor, signal: gone ?? mcpReq.signal };
  }

  async function call(name: string, given: unknown, request: ServerContext) {
    try {
      await untilIndexed(indexing, request.mcpReq.signal);
      const tool = tools.find((each) => each.name === name);
      if (!tool || !(await isListed(tool))) throw unknownTool();
      const value = await calls.run(tool, contextFor(request), cleanArguments(tool.input, given));
      return (links && (await links.offer(server, request, context, tool, value))) ?? successOf(tool, value);
    } catch (thrown) {
      if (thrown instanceof ProtocolError) throw thrown;
      const error = toWaybillError(thrown);
      return failureOf(context.token ? hintedFor(tools, error) : error);
    }
  }

  async function list() {
    const listed = await Promise.all(tools.map(isListed));
    const shown = tools.filter((_, index) => listed[index]);
    return { tools: await Promise.all(shown.map((each) => toolOf(each, context, !isIndexing(indexing)))) };
  }

  server.setRequestHandler('tools/list', () => calls.track(list()));
  server.setRequestHandler('tools/call', ({ params }, request) =>
    calls.track(call(params.name, params.arguments, request)),
  );
  if (resources[0]) {
    server.setRequestHandler('resources/list', (_message, request) =>
      onceIndexed(request, () => listResources(resources, context)),
    );
    server.setRequestHandler('resources/templates/list', (_message, request) =>
      onceIndexed(request, () => listTemplates(resources, context)),
    );
    server.setRequestHandler('resources/read', ({ params }, request) =>
      onceIndexed(request, () => readResource(resources, contextFor(request), params.uri)),
    );
  }
  if (listChanged) onToolsChanged(() => void server.sendToolListChanged().catch(() => undefined));
  return server;
}
