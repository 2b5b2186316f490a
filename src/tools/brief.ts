import * as z from 'zod';
import type { Tool } from './tool.js';

const brief = z.boolean().optional().describe('For a shorter result.');

/** Gives a tool the argument `brief`, which saves a model tokens. Programs use the tool as it was. */
export const withBrief = <Output extends object>(
  tool: Tool<z.ZodObject, Output>,
  shorten: (output: Output) => object,
): Tool => ({
  ...tool,
  present: undefined,
  input: tool.input.extend({ brief }),
  async run(context, { brief, ...input }) {
    const output = await tool.run(context, input);
    return brief ? shorten(output) : output;
  },
});
