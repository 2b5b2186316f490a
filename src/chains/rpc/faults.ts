import { scrub } from '../../core/text.js';

const REVERTED = 3;
const NO_SUCH_METHOD = -32601;
const LACKS_METHOD = /method.{0,40}(not (exist|found|supported))|unsupported method/i;

/** The node gave no usable answer. The message is safe to show. */
export class NodeFault extends Error {
  /** The message without its numbers and hashes, which differ between errors of one kind. */
  get wording(): string {
    return this.message.replace(/\w*\d\w*/g, '');
  }
}

/** The node is working, and refuses this call. A transient error is a plain `NodeFault`. */
export class RpcError extends NodeFault {
  readonly #raw: string;

  constructor(
    raw: string,
    readonly code: number | undefined,
    secrets: readonly string[],
  ) {
    super(scrub(raw, secrets));
    this.#raw = raw.slice(0, 4096);
  }

  /** Looks at the node's own words, which scrubbing may have cut. */
  says(pattern: RegExp): boolean {
    return pattern.test(this.#raw);
  }

  get isRevert(): boolean {
    return this.code === REVERTED || this.says(/revert/i);
  }

  get lacksMethod(): boolean {
    return this.code === NO_SUCH_METHOD || this.says(LACKS_METHOD);
  }
}

/** For a read that a node may not support. A transient fault is still thrown. */
export function orUndefined<T>(read: Promise<T>): Promise<T | undefined> {
  return read.catch((fault: unknown) => {
    if (fault instanceof RpcError) return undefined;
    throw fault;
  });
}
