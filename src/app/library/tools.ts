import * as z from 'zod';
import { cleanArguments, listedSchema } from '../../tools/arguments.js';
import { type Context, invoke, parseInput } from '../../tools/tool.js';
import { DEFAULT_TOOLSETS, loadToolsets, servedBy } from '../toolsets.js';
import { throwWithHint } from './errors.js';

const Toolsets = z.array(
  z.enum(['payments', 'wallet', 'requests', 'payouts', 'incoming', 'contracts', 'swap', 'fetch', 'signing']),
);
export type LibraryToolset = z.infer<typeof Toolsets>[number];

export interface ToolData {
  name: string;
  description: string;
  /** The JSON Schema of its arguments. */
  schema: Record<string, unknown>;
  /** Takes arguments as a model gives them. A failure is a `WaybillError`. */
  run(input: unknown): Promise<object>;
}

export async function toolsAsData(
  session: Context,
  names: readonly string[] = DEFAULT_TOOLSETS,
): Promise<ToolData[]> {
  const { tools } = servedBy(await loadToolsets(parseInput(Toolsets, names, () => 'A toolset')));
  // A model is the caller, so it gets the quotas and page sizes that it would over MCP.
  const actor = { kind: 'mcp', name: 'library' } as const;
  const context = { ...session, actor, toolNames: tools.map(({ name }) => name) };
  return Promise.all(
    tools.map(async (tool) => ({
      name: tool.name,
      description: tool.description,
      schema: await listedSchema(tool, context),
      run: (input: unknown) => invoke(tool, context, cleanArguments(tool.input, input)).catch(throwWithHint),
    })),
  );
}
