import { setImmediate as endOfTick } from 'node:timers/promises';
import { Server } from '@modelcontextprotocol/sdk/server/index.js';
import type { Transport } from '@modelcontextprotocol/sdk/shared/transport.js';
import {
  CallToolRequestSchema,
  type CallToolResult,
  ListResourcesRequestSchema,
  ListResourceTemplatesRequestSchema,
  ListToolsRequestSchema,
  ReadResourceRequestSchema,
} from '@modelcontextprotocol/sdk/types.js';
import { toWaybillError, WaybillError } from '../core/errors.js';
import { LIMITS } from '../core/limits.js';
import { scrub } from '../core/text.js';
import { VERSION } from '../core/version.js';
import type { Resource } from '../tools/resource.js';
import { type Context, invoke, type Tool } from '../tools/tool.js';
import type { EndedCall, Toolset } from '../tools/toolset.js';
import { instructionsFor } from './instructions.js';
import { listResources, listTemplates, readResource } from './resources.js';
import { failureOf, hintedFor, successOf, toolOf } from './tools.js';

export interface Served {
  tools: readonly Tool[];
  resources: readonly Resource[];
  toolsets: readonly Toolset[];
  /** Present if the list of tools can change. */
  onToolsChanged?(listener: () => void): void;
  /** Told of each call once it has ended. */
  onCall?(call: EndedCall): void;
}

export interface Connection {
  /** Ends the waits of the calls in progress, answers them, and closes the transport. */
  close(): Promise<void>;
}

const unknownTool = () =>
  new WaybillError('unknown_tool', {
    message: 'This server has no tool of that name.',
    hint: 'See tools/list.',
  });

/** Serves one client. `canPush` says whether the transport carries messages that answer no request. */
export async function connect(
  context: Context,
  { tools, resources, toolsets, onCall, onToolsChanged }: Served,
  transport: Transport,
  { canPush }: { canPush: boolean },
): Promise<Connection> {
  const instructions = await instructionsFor(context, toolsets);
  const listChanged = canPush && onToolsChanged !== undefined;
  const capabilities = { tools: listChanged ? { listChanged } : {}, ...(resources[0] && { resources: {} }) };
  const server = new Server({ name: 'waybill', version: VERSION }, { capabilities, instructions });
  const calls = new Map<AbortController, Promise<unknown>>();
  let isClosing = false;
  const isListed = (tool: Tool) => tool.isOffered?.(context) ?? true;

  function contextFor(signal: AbortSignal): Context {
    const client = server.getClientVersion()?.name;
    const name = client ? scrub(client) : undefined;
    return { ...context, actor: { ...context.actor, kind: 'mcp', name }, signal };
  }

  async function call(name: string, input: unknown, signal: AbortSignal): Promise<CallToolResult> {
    const tool = tools.find((each) => each.name === name);
    if (!tool || !(await isListed(tool))) throw unknownTool();
    if (calls.size >= LIMITS.callsInProgress) {
      throw new WaybillError('too_many_requests', {
        message: `${LIMITS.callsInProgress} calls are already in progress.`,
        hint: 'Nothing was done. Repeat the call when some have been answered.',
      });
    }
    const waiting = new AbortController();
    if (isClosing || signal.aborted) waiting.abort();
    signal.addEventListener('abort', () => waiting.abort());
    const afterReply: (() => Promise<void>)[] = [];
    const began = performance.now();
    const callContext: Context = {
      ...contextFor(waiting.signal),
      afterReply: (work) => afterReply.push(work),
    };
    const result = invoke(tool, callContext, input);
    const ended = async (outcome: { value?: object; error?: WaybillError }) => {
      // The answer is written in this tick.
      await endOfTick();
      onCall?.({ tool, input, ...outcome, ms: performance.now() - began });
      await Promise.allSettled(afterReply.map((work) => work()));
      calls.delete(waiting);
    };
    const finished = result.then(
      (value) => ended({ value }),
      (error: WaybillError) => ended({ error }),
    );
    calls.set(waiting, finished);
    return successOf(tool, await result);
  }

  // Whatever has been taken in is answered before the transport closes.
  const answering = new Set<Promise<unknown>>();
  function tracked<T>(answer: Promise<T>): Promise<T> {
    answering.add(answer);
    return answer.finally(() => answering.delete(answer));
  }

  async function list() {
    const listed = await Promise.all(tools.map(isListed));
    const shown = tools.filter((_, index) => listed[index]);
    return { tools: await Promise.all(shown.map((each) => toolOf(each, context))) };
  }

  server.setRequestHandler(ListToolsRequestSchema, () => tracked(list()));
  server.setRequestHandler(CallToolRequestSchema, ({ params }, { signal }) =>
    tracked(
      call(params.name, params.arguments, signal).catch((error: unknown) =>
        failureOf(context.token ? hintedFor(tools, toWaybillError(error)) : toWaybillError(error)),
      ),
    ),
  );
  if (resources[0]) {
    server.setRequestHandler(ListResourcesRequestSchema, () => tracked(listResources(resources, context)));
    server.setRequestHandler(ListResourceTemplatesRequestSchema, () =>
      tracked(listTemplates(resources, context)),
    );
    server.setRequestHandler(ReadResourceRequestSchema, ({ params }, { signal }) =>
      tracked(readResource(resources, contextFor(signal), params.uri)),
    );
  }
  if (listChanged) onToolsChanged?.(() => void server.sendToolListChanged().catch(() => undefined));
  await server.connect(transport);

  return {
    async close() {
      isClosing = true;
      // A tick lets the last messages reach their handlers, and then lets their answers be written.
      for (await endOfTick(); calls.size + answering.size > 0; await endOfTick()) {
        for (const waiting of calls.keys()) waiting.abort();
        await Promise.allSettled([...calls.values(), ...answering]);
      }
      await server.close();
    },
  };
}
