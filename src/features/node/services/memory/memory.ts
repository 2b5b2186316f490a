import { realpath } from 'node:fs/promises';
import { setImmediate as endOfTick } from 'node:timers/promises';
import MiniSearch from 'minisearch';
import { WaybillError } from '../../../../core/errors.js';
import { LIMITS } from '../../../../core/limits.js';
import { coalesce } from '../../../../util/coalesce.js';
import { type Passage, passagesOf } from './passages.js';
import { listShared, readShared, type SharedFile, tooLarge } from './shared-files.js';

interface Hit extends Passage {
  id: string;
  file: string;
}

// Scripts that put no spaces between words are searched a character at a time.
const UNSPACED = '\\p{sc=Han}\\p{sc=Hiragana}\\p{sc=Katakana}\\p{sc=Thai}';
const WORD = new RegExp(`[${UNSPACED}]|(?:(?![${UNSPACED}])[\\p{L}\\p{N}\\p{M}]){1,128}`, 'gu');

const SHORTEST_PREFIX = 3;
const PASSAGES_AT_ONCE = 50;

/** Keyword search over one shared folder. Each search first indexes what has changed there. */
export class Memory {
  readonly #index = new MiniSearch<Hit>({
    fields: ['heading', 'file', 'text'],
    tokenize: (text) => text.normalize('NFKC').match(WORD) ?? [],
    searchOptions: { boost: { heading: 2 }, prefix: (term) => term.length >= SHORTEST_PREFIX },
  });
  readonly #files = new Map<string, { stamp: string; chars: number; hits: Hit[] }>();
  readonly #hits = new Map<string, Hit>();
  readonly #refresh = coalesce(() => this.#indexChanges());
  #chars = 0;

  constructor(
    readonly folder: string,
    /** Waybill's own files, which stay private even inside a shared folder. */
    readonly withheld: readonly string[],
  ) {}

  async search(query: string, limit: number): Promise<{ total: number; hits: Hit[] }> {
    await this.#refresh();
    const best = this.#index.search(query).slice(0, limit);
    return { total: this.#hits.size, hits: best.flatMap(({ id }) => this.#hits.get(id) ?? []) };
  }

  async #indexChanges(): Promise<void> {
    // The system's own message would tell the caller where the folder is.
    const root = await realpath(this.folder).catch(() => {
      throw new WaybillError('io_error', {
        message: 'The shared folder is missing or cannot be read.',
        hint: 'Tell the operator to check [memory.shared] in config.toml.',
      });
    });
    const withheld = await Promise.all(this.withheld.map((path) => realpath(path).catch(() => path)));
    const listed = withheld.includes(root) ? [] : await listShared(root, new Set(withheld));
    const stamps = new Map(listed.map(({ name, stamp }) => [name, stamp]));
    for (const [name, { stamp, chars, hits }] of this.#files) {
      if (stamps.get(name) === stamp) continue;
      this.#index.removeAll(hits);
      for (const { id } of hits) this.#hits.delete(id);
      this.#files.delete(name);
      this.#chars -= chars;
    }
    // All is read before any is indexed, which is slow, so that a folder past the limit is refused soon.
    const fresh = new Map<SharedFile, string>();
    let chars = this.#chars;
    for (const file of listed.filter(({ name }) => !this.#files.has(name))) {
      const text = (await readShared(file)) ?? '';
      chars += text.length;
      if (chars > LIMITS.sharedChars) throw tooLarge(`${LIMITS.sharedChars} characters of text`);
      fresh.set(file, text);
    }
    for (const [file, text] of fresh) await this.#add(file, text);
  }

  async #add(file: SharedFile, text: string): Promise<void> {
    const hits = passagesOf(text, /\.(md|mdx|markdown)$/i.test(file.name)).map((passage, index) => ({
      ...passage,
      id: `${file.name}#${index + 1}`,
      file: file.name,
    }));
    // This process also watches payments, so it must not be held up for long.
    await endOfTick();
    await this.#index.addAllAsync(hits, { chunkSize: PASSAGES_AT_ONCE });
    for (const hit of hits) this.#hits.set(hit.id, hit);
    this.#files.set(file.name, { stamp: file.stamp, chars: text.length, hits });
    this.#chars += text.length;
  }
}
