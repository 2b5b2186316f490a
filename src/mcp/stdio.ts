import type { Readable, Writable } from 'node:stream';
import type { Transport } from '@modelcontextprotocol/sdk/shared/transport.js';
import { ErrorCode, type JSONRPCMessage, JSONRPCMessageSchema } from '@modelcontextprotocol/sdk/types.js';
import { isRecord, parseJson } from '../core/json.js';
import { LIMITS } from '../core/limits.js';

const NEWLINE = 0x0a;
const decoder = new TextDecoder();

function isTooDeep(value: unknown): boolean {
  let level = [value];
  for (let depth = 0; level.length > 0; depth++) {
    if (depth > LIMITS.messageDepth) return true;
    level = level.flatMap((each) => (typeof each === 'object' && each !== null ? Object.values(each) : []));
  }
  return false;
}

const asId = (id: unknown) => (typeof id === 'string' || typeof id === 'number' ? id : null);

/** The id of a request that is too long to parse. Clients write it either first or last. */
function idAtEdges(start: Buffer, end: Buffer): unknown {
  const id = String.raw`"id"\s*:\s*(-?\d{1,16}|"[\w.:-]{0,128}")`;
  const match =
    new RegExp(String.raw`^\s*\{[^{[]*?${id}\s*,`).exec(start.toString()) ??
    new RegExp(String.raw`${id}[^{}[\]]*\}\s*$`).exec(end.toString());
  return parseJson(match?.[1] ?? '');
}

/** The SDK's own transport leaves bad input unanswered and dies on a long line. This one answers and goes on. */
export class StdioTransport implements Transport {
  onmessage?: (message: JSONRPCMessage) => void;
  onclose?: () => void;
  /** Resolves when the client has gone: it closed our input or stopped reading our output. */
  readonly ended: Promise<void>;
  readonly #input: Readable;
  readonly #output: Writable;
  #chunks: Buffer[] = [];
  #length = 0;

  constructor(input: Readable, output: Writable) {
    this.#input = input;
    this.#output = output;
    this.ended = new Promise((resolve) => {
      input.once('end', () => {
        this.#finishLine();
        resolve();
      });
      input.on('error', () => resolve());
      output.on('error', () => resolve());
    });
  }

  async start(): Promise<void> {
    this.#input.on('data', (chunk: Buffer) => {
      let start = 0;
      for (let index = chunk.indexOf(NEWLINE); index >= 0; index = chunk.indexOf(NEWLINE, start)) {
        this.#collect(chunk.subarray(start, index));
        this.#finishLine();
        start = index + 1;
      }
      this.#collect(chunk.subarray(start));
    });
  }

  async send(message: JSONRPCMessage): Promise<void> {
    this.#write(message);
  }

  async close(): Promise<void> {
    this.#input.destroy();
    this.onclose?.();
  }

  #write(message: object): void {
    if (this.#output.writable) this.#output.write(`${JSON.stringify(message)}\n`);
  }

  #refuse(id: unknown, code: ErrorCode, message: string): void {
    this.#write({ jsonrpc: '2.0', id: asId(id), error: { code, message } });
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
      this.#refuse(id, ErrorCode.InvalidRequest, `The message is longer than ${LIMITS.messageBytes} bytes.`);
      return;
    }
    const text = decoder.decode(line);
    if (text.trim() !== '') this.#receive(parseJson(text));
  }

  #receive(json: unknown): void {
    const id = isRecord(json) ? json.id : undefined;
    if (json === undefined) {
      this.#refuse(null, ErrorCode.ParseError, 'The line is not JSON.');
    } else if (isTooDeep(json)) {
      this.#refuse(
        id,
        ErrorCode.InvalidRequest,
        `The message is nested more than ${LIMITS.messageDepth} deep.`,
      );
    } else {
      const message = JSONRPCMessageSchema.safeParse(json);
      if (message.success) this.onmessage?.(message.data);
      else this.#refuse(id, ErrorCode.InvalidRequest, 'The line is not one JSON-RPC 2.0 message.');
    }
  }
}
