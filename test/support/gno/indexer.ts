import { createHash } from 'node:crypto';
import { graphql } from 'graphql';
import { INDEXER_SCHEMA } from './indexer-schema.js';
import { startSite } from './site.js';

export const CALLER = 'g1us8428u2a5satrlxzagqqa5m6vmuze025anjlj';

const sent = { caller: CALLER, creator: CALLER, send: '' };
const code = (path, body) => ({ name: 'main', path, files: [{ name: 'main.gno', body }] });

export const message = {
  call: (pkg_path, func, more) => ({ __typename: 'MsgCall', ...sent, pkg_path, func, ...more }),
  deploy: (path) => ({ __typename: 'MsgAddPackage', ...sent, package: code(path, 'package main') }),
  run: (body) => ({ __typename: 'MsgRun', ...sent, package: code('', body) }),
  session: { __typename: 'MsgCreateSession', ...sent },
  undecodable: { __typename: 'UnexpectedMessage', raw: '{}' },
};

/** Five seconds a block. */
export const timeOf = (height) => new Date(Date.UTC(2026, 0, 1) + height * 5000).toISOString();

function isLike(text, pattern) {
  try {
    return new RegExp(pattern).test(text);
  } catch {
    return false;
  }
}

const OPERATORS = {
  _and: (value, filters) => filters.every((filter) => matches(value, filter)),
  _or: (value, filters) => filters.some((filter) => matches(value, filter)),
  _not: (value, filter) => !matches(value, filter),
  eq: (value, other) => value === other,
  gt: (value, other) => value > other,
  lt: (value, other) => value < other,
  before: (value, other) => Date.parse(value) < Date.parse(other),
  after: (value, other) => Date.parse(value) > Date.parse(other),
  like: isLike,
};

function matches(value, filter) {
  if (Array.isArray(value)) return value.some((each) => matches(each, filter));
  if (value?.__typename === 'UnexpectedMessage') return true;
  return Object.entries(filter).every(([key, wanted]) => {
    if (OPERATORS[key]) return OPERATORS[key](value, wanted);
    return key.startsWith('Msg')
      ? value.__typename === key && matches(value, wanted)
      : matches(value[key], wanted);
  });
}

/**
 * A tx-indexer on loopback, which executes real GraphQL. `add(height, messages, { error })` records a transaction and
 * gives its hash in hex. `cap`, `latest` and `hasBlock` can be changed at any time. `scanned` counts the heights that
 * queries have covered, and `capped` the replies that were cut. It has no genesis block, only its transactions.
 */
export async function startIndexer({ cap = 10_000, latest = 1 } = {}) {
  const transactions = [];

  /** Only the top level of a filter narrows a scan, and a negative bound wraps to a huge height. */
  function heights({ eq, gt, lt } = {}) {
    const from = eq ?? (gt === undefined ? 0 : gt < 0 ? Infinity : gt + 1);
    const to = Math.min(eq ?? (lt === undefined ? Infinity : lt - 1), indexer.latest);
    indexer.scanned += Math.max(to - from + 1, 0);
    return { from, to };
  }

  function limited(rows, order, { errors }) {
    if (Object.values(order ?? {}).includes('DESC')) rows.reverse();
    if (rows.length >= indexer.cap) {
      indexer.capped++;
      errors.push({ message: `max elements per query reached (${indexer.cap})` });
    }
    return rows.length === 0 ? null : rows.slice(0, indexer.cap);
  }

  const rootValue = {
    latestBlockHeight: () => indexer.latest,
    getBlocks({ where, order }, context) {
      const { from, to } = heights(where.height);
      const blocks = Array.from({ length: to - from + 1 }, (_, at) => from + at)
        .filter(indexer.hasBlock)
        .map((height) => ({ height, time: timeOf(height).replace('Z', '456789Z'), chain_id: 'dev' }));
      return limited(
        blocks.filter((block) => matches(block, where)),
        order,
        context,
      );
    },
    getTransactions({ where, order }, context) {
      const { from, to } = heights(where.block_height);
      const rows = transactions
        .filter((row) => row.block_height >= from && row.block_height <= to && matches(row, where))
        .sort((a, b) => a.block_height - b.block_height || a.index - b.index);
      return limited(rows, order, context);
    },
  };

  const indexer = await startSite(async ({ method, path, body }) => {
    if (method !== 'POST' || path.split('?')[0] !== '/graphql/query')
      return { status: 404, body: '404 page not found' };
    const { query: source, variables: variableValues } = JSON.parse(body);
    const contextValue = { errors: [] };
    const { data, errors = contextValue.errors } = await graphql({
      schema: INDEXER_SCHEMA,
      source,
      variableValues,
      rootValue,
      contextValue,
    });
    return { status: data === undefined ? 422 : 200, body: { data, ...(errors.length > 0 && { errors }) } };
  });

  const sizes = new Map();
  function add(height, values, { error = '' } = {}) {
    const index = sizes.get(height) ?? 0;
    const hash = createHash('sha256').update(`${height}/${index}`).digest();
    sizes.set(height, index + 1);
    transactions.push({
      hash: hash.toString('base64'),
      block_height: height,
      index,
      success: error === '',
      response: { error },
      messages: [values].flat().map((value) => ({ value })),
    });
    indexer.latest = Math.max(indexer.latest, height);
    return hash.toString('hex');
  }

  return Object.assign(indexer, {
    endpoint: `${indexer.url}/graphql/query`,
    cap,
    latest,
    scanned: 0,
    capped: 0,
    hasBlock: (height) => height > 0,
    add,
  });
}
