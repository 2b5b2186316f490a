import type { Readable, Writable } from 'node:stream';
import { setImmediate as endOfTick } from 'node:timers/promises';
import { Server } from '@modelcontextprotocol/sdk/server/index.js';
import {
  CallToolRequestSchema,
  type CallToolResult,
  ListToolsRequestSchema,
} from '@modelcontextprotocol/sdk/types.js';
import { toWaybillError, WaybillError } from '../core/errors.js';
import { LIMITS } from '../core/limits.js';
import { scrub } from '../core/text.js';
import { VERSION } from '../core/version.js';
import { type Context, invoke, type Operation } from '../operations/operation.js';
import { instructionsFor } from './instructions.js';
import { StdioTransport } from './stdio.js';
import { failureOf, isListed, successOf, toolOf } from './tools.js';

export interface Served {
  operations: readonly Operation[];
  /** Told of each call once it has ended. */
  onCall?(call: {
    operation: Operation;
    input: unknown;
    value?: object;
    error?: WaybillError;
    ms: number;
  }): void;
}

/** Serves until the client goes or `stop` aborts, then answers the calls in progress and returns. */
export async function serveStdio(
  context: Context,
  { operations, onCall }: Served,
  streams: { input: Readable; output: Writable },
  stop: AbortSignal,
): Promise<void> {
  const instructions = await instructionsFor(context, operations);
  const tools = context.gno ? { listChanged: true } : {};
  const server = new Server({ name: 'waybill', version: VERSION }, { capabilities: { tools }, instructions });
  const calls = new Map<AbortController, Promise<unknown>>();
  let leaving = false;

  async function call(name: string, input: unknown, signal: AbortSignal): Promise<CallToolResult> {
    const operation = operations.find((each) => each.name === name && isListed(each, context));
    if (!operation)
      throw new WaybillError('unknown_tool', {
        message: 'This server has no tool of that name.',
        hint: 'See tools/list.',
      });
    if (calls.size >= LIMITS.callsInProgress) {
      throw new WaybillError('too_many_requests', {
        message: `${LIMITS.callsInProgress} calls are already in progress.`,
        hint: 'Nothing was done. Repeat the call when some have been answered.',
      });
    }
    const client = server.getClientVersion()?.name;
    const waiting = new AbortController();
    if (leaving || signal.aborted) waiting.abort();
    signal.addEventListener('abort', () => waiting.abort());
    const actor = { kind: 'mcp', name: client ? scrub(client) : undefined } as const;
    const sequels: (() => Promise<void>)[] = [];
    const began = performance.now();
    const result = invoke(
      operation,
      { ...context, actor, signal: waiting.signal, afterReply: (work) => sequels.push(work) },
      input,
    );
    const ended = async (outcome: { value?: object; error?: WaybillError }) => {
      // The answer is written in this tick.
      await endOfTick();
      onCall?.({ operation, input, ...outcome, ms: performance.now() - began });
      await Promise.allSettled(sequels.map((work) => work()));
      calls.delete(waiting);
    };
    calls.set(
      waiting,
      result.then(
        (value) => ended({ value }),
        (error: WaybillError) => ended({ error }),
      ),
    );
    return successOf(operation, await result);
  }

  server.setRequestHandler(ListToolsRequestSchema, async () => ({
    tools: await Promise.all(
      operations.filter((each) => isListed(each, context)).map((each) => toolOf(each, context)),
    ),
  }));
  context.gno?.onChange(() => void server.sendToolListChanged().catch(() => undefined));
  server.setRequestHandler(CallToolRequestSchema, ({ params }, { signal }) =>
    call(params.name, params.arguments, signal).catch((error: unknown) => failureOf(toWaybillError(error))),
  );

  const transport = new StdioTransport(streams.input, streams.output);
  await server.connect(transport);
  await Promise.race([
    transport.ended,
    new Promise((resolve) => (stop.aborted ? resolve(undefined) : stop.addEventListener('abort', resolve))),
  ]);
  leaving = true;
  // A tick lets the last messages reach their handlers, and then lets their answers be written.
  for (await endOfTick(); calls.size > 0; await endOfTick()) {
    for (const waiting of calls.keys()) waiting.abort();
    await Promise.allSettled(calls.values());
  }
  await server.close();
}
