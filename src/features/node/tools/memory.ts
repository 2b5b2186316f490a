import * as z from 'zod';
import { invalidArgument } from '../../../core/errors.js';
import { escapeText, shownLines } from '../../../core/text.js';
import type { Resource } from '../../../tools/resource.js';
import { type Context, defineTool, parseInput } from '../../../tools/tool.js';
import { READ_ONLY } from './fields.js';

const DEFAULT_TENANT = 'citrate-docs';

const Search = z.strictObject({
  query: z.string().trim().min(1).max(512).describe('Keywords. A passage with more of them ranks higher.'),
  tenant: z
    .string()
    .max(64)
    .optional()
    .describe(`Which shared folder. Default: ${DEFAULT_TENANT} if there is one, or else the first.`),
  limit: z.int().min(1).max(25).default(10),
});

const isOffered = ({ services }: Context) => Boolean(services?.memories.size);

async function search({ services }: Context, { query, limit, ...input }: z.output<typeof Search>) {
  const tenants = [...(services?.memories.keys() ?? [])];
  const tenant = input.tenant ?? tenants.find((name) => name === DEFAULT_TENANT) ?? tenants[0] ?? '';
  const memory = await services?.memories.get(tenant)?.();
  if (!memory) {
    throw invalidArgument('No folder is shared as that tenant.', `Use one of: ${tenants.join(', ')}.`);
  }
  const { total, hits } = await memory.search(query, limit);
  return {
    tenant,
    tenants,
    method: 'keyword',
    totalInTenant: total,
    hits: hits.map(({ id, file, heading, firstLine, lastLine, text }) => ({
      id: escapeText(id),
      kind: 'passage',
      title: escapeText(heading || file),
      cite: `${escapeText(file)}:${firstLine}${lastLine > firstLine ? `-${lastLine}` : ''}`,
      passage: shownLines(text).map(escapeText).join('\n'),
    })),
    untrustedFields: ['hits'],
  };
}

export const memorySearch = defineTool({
  name: 'memory_search',
  description:
    'Keyword search, not by meaning, of the folders that the operator has shared. Each hit is a passage, cited by file and lines.',
  input: Search,
  ...READ_ONLY,
  errors: ['memory_too_large'],
  isOffered,
  run: search,
});

export const memoryResource: Resource = {
  uri: 'citrate://memory/{tenant}/search?q={query}',
  name: 'memory_search',
  description: 'What memory_search gives for that tenant and query.',
  isOffered,
  read: async (context, parts) => search(context, parseInput(Search, parts)),
};
