import type { Readable, Writable } from 'node:stream';
import { parseJson } from '../core/json.js';
import { LIMITS } from '../core/limits.js';

/** JSON-RPC's codes. The relay shares this file, and does not load the SDK for them. */
export const RPC_ERROR = { parse: -32700, invalidRequest: -32600, server: -32000 } as const;

const NEWLINE = 0x0a;
const decoder = new TextDecoder();

export const errorReply = (id: unknown, code: number, message: string, data?: unknown) => ({
  jsonrpc: '2.0',
  id: typeof id === 'string' || typeof id === 'number' ? id : null,
  error: { code, message, data },
});

/** The id of a request that is too long to parse. Clients write it either first or last. */
function idAtEdges(start: Buffer, end: Buffer): unknown {
  const id = String.raw`"id"\s*:\s*(-?\d{1,16}|"[\w.:-]{0,128}")`;
  const match =
    new RegExp(String.raw`^\s*\{[^{[]*?${id}\s*,`).exec(start.toString()) ??
    new RegExp(String.raw`${id}[^{}[\]]*\}\s*$`).exec(end.toString());
  return parseJson(match?.[1] ?? '');
}

export interface Streams {
  input: Readable;
  output: Writable;
  /** Writes to `output`, whose own `write` may have been diverted. */
  write(text: string): void;
}

/** One message a line, in both directions. A line that is too long is refused, and the next is read. */
export class Wire {
  /** Resolves when the client has gone: it closed our input or stopped reading our output. */
  readonly ended: Promise<void>;
  readonly #streams: Streams;
  readonly #receive: (line: string) => void;
  #chunks: Buffer[] = [];
  #length = 0;

  constructor(streams: Streams, receive: (line: string) => void) {
    this.#streams = streams;
    this.#receive = receive;
    this.ended = new Promise((resolve) => {
      streams.input.once('end', () => {
        this.#finishLine();
        resolve();
      });
      streams.input.on('error', () => resolve());
      streams.output.on('error', () => resolve());
    });
  }

  start(): void {
    this.#streams.input.on('data', (chunk: Buffer) => {
      let start = 0;
      for (let index = chunk.indexOf(NEWLINE); index >= 0; index = chunk.indexOf(NEWLINE, start)) {
        this.#collect(chunk.subarray(start, index));
        this.#finishLine();
        start = index + 1;
      }
      this.#collect(chunk.subarray(start));
    });
  }

  write(message: object): void {
    const { output, write } = this.#streams;
    if (!output.writable) return;
    // Answers that are ready together go out in one write.
    output.cork();
    write(`${JSON.stringify(message)}\n`);
    process.nextTick(() => output.uncork());
  }

  close(): void {
    this.#streams.input.destroy();
  }

  #collect(piece: Buffer): void {
    this.#chunks.push(piece);
    this.#length += piece.length;
    if (this.#length <= LIMITS.messageBytes) return;
    // Only the edges of an oversized line are kept, so memory stays bounded however long it is.
    const kept = Buffer.concat(this.#chunks);
    this.#chunks = [kept.subarray(0, 256), kept.subarray(-256)];
  }

  #finishLine(): void {
    const [line, length] = [Buffer.concat(this.#chunks), this.#length];
    [this.#chunks, this.#length] = [[], 0];
    if (length > LIMITS.messageBytes) {
      const id = idAtEdges(line.subarray(0, 256), line.subarray(-256));
      const why = `The message is longer than ${LIMITS.messageBytes} bytes.`;
      this.write(errorReply(id, RPC_ERROR.invalidRequest, why));
      return;
    }
    const text = decoder.decode(line);
    if (text.trim() !== '') this.#receive(text);
  }
}
