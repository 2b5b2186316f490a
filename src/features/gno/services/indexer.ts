import * as z from 'zod';
import { WaybillError } from '../../../core/errors.js';
import { parseJson } from '../../../core/json.js';
import { scrub } from '../../../core/text.js';
import { fetchBounded } from '../../../util/fetch.js';
import { Unreachable } from '../../../util/http-client.js';
import type { Trust } from '../../../util/url-policy.js';
import { credentialsOf } from '../../../util/url-secrets.js';

const TIMEOUT_MS = 10_000;
const REPLY_BYTES = 4 * 1024 * 1024;
/** With the time-out, this bounds a call whatever the indexer answers. */
const MAX_QUERIES = 300;
const PROBES = 16;

export const Height = z.int().nonnegative();

const Reply = z.object({
  data: z.unknown().optional(),
  errors: z.array(z.object({ message: z.string() })).nullish(),
});

const Blocks = z.array(z.object({ height: Height, time: z.string().transform(Date.parse).pipe(z.number()) }));

export function indexerFailed(why: string, untrustedServiceText?: string): WaybillError {
  return new WaybillError('indexer_failed', {
    message: `The indexer gave no usable answer: ${why}.`,
    hint: "Try again, or ask for less. The profile's indexer URL must end in /graphql/query. gno_packages, gno_render and gno_read need no indexer.",
    untrustedServiceText,
  });
}

/** A tx-indexer client for one tool call. A longer-lived cache would go stale when a development chain is reset. */
export class Indexer {
  readonly #url: URL;
  readonly #options: { trust: Trust; signal?: AbortSignal };
  readonly #times = new Map<number, number | undefined>();
  #queries = 0;

  constructor(url: string, options: { trust: Trust; signal?: AbortSignal }) {
    this.#url = new URL(url);
    this.#options = options;
  }

  /**
   * Values are sent only as `variables`. `overflow` means that the indexer or our size limit cut the reply short,
   * and only then can `data` be missing.
   */
  async ask<T>(schema: z.ZodType<T>, query: string, variables: object = {}) {
    if (++this.#queries > MAX_QUERIES) throw indexerFailed(`${MAX_QUERIES} queries were not enough`);
    const { status, body, truncated } = await fetchBounded(this.#url, {
      ...this.#options,
      json: { query, variables },
      timeoutMs: TIMEOUT_MS,
      maxBytes: REPLY_BYTES,
    }).catch((error: unknown) => {
      throw error instanceof Unreachable ? indexerFailed(error.message) : error;
    });
    if (truncated && status === 200) return { overflow: true };
    const reply = Reply.safeParse(parseJson(body)).data;
    const errors = reply?.errors ?? [];
    const refusal = errors.find(({ message }) => !message.includes('max elements per query reached'));
    if (refusal) throw indexerFailed('it refused the query', this.#scrub(refusal.message));
    const { success, data } = schema.safeParse(reply?.data);
    if (status !== 200 || !success)
      throw indexerFailed(`its reply (HTTP ${status}) is not what was asked for`);
    return { data, overflow: errors.length > 0 };
  }

  async latestHeight(): Promise<number> {
    const schema = z.object({ latestBlockHeight: Height });
    return (await this.#askWhole(schema, 'query Latest { latestBlockHeight }')).latestBlockHeight;
  }

  /** In milliseconds. A block that the indexer lacks, as it may the genesis, has none. */
  async times(heights: number[]): Promise<ReadonlyMap<number, number | undefined>> {
    const wanted = [...new Set(heights)].filter((height) => !this.#times.has(height));
    if (wanted.length === 0) return this.#times;
    // One alias each, since an `_or` of heights scans every block between them.
    const parameters = wanted.map((_, at) => `$h${at}: Int!`).join(', ');
    const fields = wanted.map((_, at) => `b${at}: getBlocks(where: {height: {eq: $h${at}}}) { height time }`);
    const blocks = await this.#askWhole(
      z.record(z.string(), Blocks.nullable()),
      `query Times(${parameters}) { ${fields.join(' ')} }`,
      Object.fromEntries(wanted.map((height, at) => [`h${at}`, height])),
    );
    for (const [at, height] of wanted.entries())
      this.#times.set(height, blocks[`b${at}`]?.find((block) => block.height === height)?.time);
    return this.#times;
  }

  /**
   * The last height known to be before `time`, and the first known not to be. They are neighbours unless the
   * indexer lacks blocks. It searches by height because a filter on time scans the whole chain.
   */
  async heightsAround(time: number, latest: number): Promise<{ before: number; after: number }> {
    let [before, after] = [-1, latest + 1];
    for (let width = Infinity; after - before > 1 && after - before < width; ) {
      width = after - before;
      const probes = Array.from(
        { length: PROBES },
        (_, at) => before + 1 + Math.round(((width - 2) * at) / (PROBES - 1)),
      );
      const times = await this.times(probes);
      after = probes.find((height) => (times.get(height) ?? -Infinity) >= time) ?? after;
      before = probes.findLast((height) => height < after && times.get(height) !== undefined) ?? before;
    }
    return { before, after };
  }

  async #askWhole<T>(schema: z.ZodType<T>, query: string, variables?: object): Promise<T> {
    const { data, overflow } = await this.ask(schema, query, variables);
    if (overflow || data === undefined) throw indexerFailed('its reply is too large');
    return data;
  }

  /** An error may quote the request, and so a credential in its URL. */
  #scrub(text: string): string {
    return scrub(text, credentialsOf(this.#url)).replaceAll('<', '&lt;');
  }
}
