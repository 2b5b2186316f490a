import * as z from 'zod';
import type { Indexer } from './indexer.js';
import { Located, type Range, scan } from './indexer-scan.js';

/** After this long, a search of history returns what it has found, with a position to resume from. */
const TIME_LIMIT_MS = 20_000;

const HISTORY = `query History($where: FilterTransaction!) {
  getTransactions(where: $where, order: {heightAndIndex: DESC}) {
    hash block_height index success response { error }
    messages { value { __typename
      ... on MsgCall { caller send pkg_path func }
      ... on MsgAddPackage { creator send package { path } }
      ... on MsgRun { caller send package { files { body } } }
    } }
  }
}`;

const DEPLOYS = `query Deploys($where: FilterTransaction!) {
  getTransactions(where: $where, order: {heightAndIndex: DESC}) {
    block_height index success
    messages { value { __typename ... on MsgAddPackage { creator package { path } } } }
  }
}`;

/** Base64 from today's indexer, and hex in all that we print. */
const Hash = z.union([
  z.hash('sha256').transform((hex) => hex.toLowerCase()),
  z.hash('sha256', { enc: 'base64' }).transform((text) => Buffer.from(text, 'base64').toString('hex')),
]);

const Text = z
  .string()
  .nullish()
  .transform((text) => text ?? '');

// One shape for every kind, so that an unknown kind is skipped and breaks nothing.
const Message = z.object({
  __typename: z.string(),
  caller: Text,
  creator: Text,
  send: Text,
  pkg_path: Text,
  func: Text,
  package: z.object({ path: Text, files: z.array(z.object({ body: Text })).nullish() }).nullish(),
});
type Message = z.infer<typeof Message>;

const Messages = z.array(z.object({ value: Message.nullish() }).nullable());
const Deploying = Located.extend({ success: z.boolean(), messages: Messages });
const Transaction = Deploying.extend({ hash: Hash, response: z.object({ error: Text }).nullish() });

export type Position = [height: number, index: number, message: number];

interface Entry {
  position: Position;
  hash: string;
  success: boolean;
  error: string;
  kind: string;
  caller: string;
  func: string;
  send: string;
  /** A script names no realm, so all we know is that it quotes this one's path. */
  inferred: boolean;
}

interface HistoryQuery {
  realm: string;
  deploys: boolean;
  heights: Range;
  /** Only what comes before this. */
  before?: Position;
  limit: number;
}

const escapeRegex = (text: string) => text.replace(/[\\.+*?()|[\]{}^$]/g, '\\$&');
const anyMessage = (value: object) => ({ messages: { value } });
const isBefore = (a: Position, b: Position) => (a[0] - b[0] || a[1] - b[1] || a[2] - b[2]) < 0;

/** Newest first. `rest` is where the older entries start, if there may be any. */
export async function findHistory(
  indexer: Indexer,
  { realm, deploys, heights, before, limit }: HistoryQuery,
): Promise<{ entries: Entry[]; rest?: Position }> {
  const quoted = `["\`]${escapeRegex(realm)}["\`]`;
  const where = {
    _or: [
      anyMessage({ MsgCall: { pkg_path: { eq: realm } } }),
      anyMessage({ MsgRun: { package: { files: { body: { like: quoted } } } } }),
      ...(deploys ? [anyMessage({ MsgAddPackage: { package: { path: { eq: realm } } } })] : []),
    ],
  };
  // The indexer returns whole transactions, and lets a message that it cannot decode pass any filter.
  const concerns = ({ __typename: kind, pkg_path, package: code }: Message) =>
    (kind === 'MsgCall' && pkg_path === realm) ||
    (kind === 'MsgAddPackage' && deploys && code?.path === realm) ||
    (kind === 'MsgRun' && code?.files?.some(({ body }) => body.search(quoted) !== -1));

  const entries: Entry[] = [];
  const started = performance.now();
  const range = { from: heights.from, to: Math.min(heights.to, before?.[0] ?? Infinity) };
  for await (const { rows, floor } of scan({ indexer, query: HISTORY, row: Transaction, where }, range)) {
    for (const { block_height, index, messages, hash, success, response } of rows) {
      for (const [at, message] of [...messages.entries()].reverse()) {
        const position: Position = [block_height, index, at];
        if (!message?.value || !concerns(message.value) || (before && !isBefore(position, before))) continue;
        if (entries.length === limit) return { entries, rest: entries.at(-1)?.position };
        const { __typename: kind, caller, creator, func, send } = message.value;
        const outcome = { hash, success, error: response?.error ?? '' };
        const inferred = kind === 'MsgRun';
        entries.push({ position, ...outcome, kind, caller: caller || creator, func, send, inferred });
      }
    }
    if (floor > range.from && performance.now() - started > TIME_LIMIT_MS)
      return { entries, rest: [floor, 0, 0] };
  }
  return { entries };
}

interface Deployed {
  path: string;
  creator: string;
  height: number;
}

/** Sorted by path. A realm that was deployed again shows its latest deploy. */
export async function findRealms(indexer: Indexer, prefix: string, latest: number): Promise<Deployed[]> {
  const where = {
    success: { eq: true },
    ...anyMessage({ MsgAddPackage: { package: { path: { like: `^${escapeRegex(prefix)}` } } } }),
  };
  const realms = new Map<string, Deployed>();
  const search = { indexer, query: DEPLOYS, row: Deploying, where };
  for await (const { rows } of scan(search, { from: 0, to: latest })) {
    for (const { block_height: height, messages } of rows.filter(({ success }) => success)) {
      for (const { package: code, creator } of messages.flatMap((message) => message?.value ?? [])) {
        if (code?.path.startsWith(prefix) && !realms.has(code.path))
          realms.set(code.path, { path: code.path, creator, height });
      }
    }
  }
  return [...realms.values()].sort((a, b) => (a.path < b.path ? -1 : 1));
}
