import { once } from 'node:events';
import type { Transport } from '@modelcontextprotocol/sdk/shared/transport.js';
import type { Context } from '../tools/tool.js';
import { readMessage } from './message.js';
import { connect, type Served } from './server.js';
import { type Streams, Wire } from './wire.js';

/** Serves until the client goes or `stop` aborts, then answers the calls in progress and returns. */
export async function serveStdio(
  context: Context,
  served: Served,
  streams: Streams,
  stop: AbortSignal,
): Promise<void> {
  const wire = new Wire(streams, (line) => {
    const read = readMessage(line);
    if ('message' in read) transport.onmessage?.(read.message);
    else wire.write(read.refusal);
  });
  // The SDK's own transport leaves bad input unanswered and dies on a long line.
  const transport: Transport = {
    start: async () => wire.start(),
    send: async (message) => wire.write(message),
    async close() {
      wire.close();
      transport.onclose?.();
    },
  };
  const connection = await connect(context, served, transport, { canPush: true });
  await Promise.race([wire.ended, stop.aborted || once(stop, 'abort')]);
  await connection.close();
}
