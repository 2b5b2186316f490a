import { once } from 'node:events';
import {
  type JSONRPCMessage,
  type Transport,
  UnsupportedProtocolVersionError,
} from '@modelcontextprotocol/server';
import { serveStdio as serveTransport } from '@modelcontextprotocol/server/stdio';
import type { Context } from '../tools/tool.js';
import { Calls } from './calls.js';
import { instructionsFor } from './instructions.js';
import { readMessage } from './message.js';
import { revisionNamedBy, STATELESS_REVISION } from './revision.js';
import { type Served, serverFor } from './server.js';
import { errorReply, type Streams, Wire } from './wire.js';

/** Serves until the client goes or `stop` aborts, then answers the calls in progress and returns. */
export async function serveStdio(
  context: Context,
  served: Served,
  streams: Streams,
  stop: AbortSignal,
): Promise<void> {
  const calls = new Calls(served.onCall);
  // Notes on the home would have to wait for its journal.
  const toolsets = served.toolsets.map((each) => (served.indexing ? { ...each, notes: undefined } : each));
  const options = { calls, instructions: await instructionsFor(context, toolsets), canPush: true };
  // The SDK answers a whole connection in the revision of its first message, whatever a later one names.
  // So the older revisions and the stateless one each get a connection, opened by their first request.
  const connections = new Map<boolean, { transport: Transport; close(): Promise<void> }>();

  function transportFor(isStateless: boolean): Transport {
    const open = connections.get(isStateless);
    if (open) return open.transport;
    // The SDK's own transport leaves bad input unanswered, dies on a long line and drops answers when stdin ends.
    const transport: Transport = {
      start: async () => undefined,
      send: async (message) => wire.write(message),
      close: async () => undefined,
    };
    const legacy = isStateless ? 'reject' : 'serve';
    const { close } = serveTransport(() => serverFor(context, served, options), { transport, legacy });
    connections.set(isStateless, { transport, close });
    return transport;
  }

  function receive(message: JSONRPCMessage): void {
    // The server only offers links, and does not wait to hear whether they were opened.
    if (!('method' in message)) return;
    const requested = revisionNamedBy(message);
    if (!('id' in message)) {
      for (const { transport } of connections.values()) transport.onmessage?.(message);
    } else if (typeof requested === 'string' && requested !== STATELESS_REVISION) {
      const error = new UnsupportedProtocolVersionError({ supported: [STATELESS_REVISION], requested });
      wire.write(errorReply(message.id, error.code, error.message, error.data));
    } else transportFor(requested !== undefined).onmessage?.(message);
  }

  const wire = new Wire(streams, (line) => {
    const read = readMessage(line);
    if ('message' in read) receive(read.message);
    else wire.write(read.refusal);
  });
  wire.start();
  await Promise.race([wire.ended, stop.aborted || once(stop, 'abort')]);
  await calls.end();
  wire.close();
  await Promise.all([...connections.values()].map(({ close }) => close()));
}
