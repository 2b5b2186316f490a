import type { CallToolResult, Tool as McpTool } from '@modelcontextprotocol/server';
import type { WaybillError } from '../core/errors.js';
import { listedSchema } from '../tools/arguments.js';
import type { Context, Tool } from '../tools/tool.js';

export async function toolOf(tool: Tool, context: Context, readsHome: boolean): Promise<McpTool> {
  const { name, description, annotations } = tool;
  const schema = await listedSchema(tool, readsHome ? context : undefined);
  for (const [argument, values] of Object.entries(tool.choices?.(context) ?? {})) {
    const listed = schema.properties?.[argument];
    if (typeof listed === 'object' && values.length > 0) listed.enum = values;
  }
  return { name, description, annotations, inputSchema: schema as McpTool['inputSchema'] };
}

/** `<` is escaped so that no outside text in a field can pass for the end of an envelope. */
export const jsonOf = (value: object) => JSON.stringify(value).replaceAll('<', '\\u003c');

/** Clients show the model either the text or the structure, so each is complete by itself. */
export function successOf(tool: Tool, value: object): CallToolResult {
  const json = jsonOf(value);
  const { text, resource, notice, structured } = tool.present?.(value) ?? { text: json, structured: true };
  const content: CallToolResult['content'] = [
    resource ? { type: 'resource', resource: { ...resource, text } } : { type: 'text', text },
  ];
  if (resource && notice) content.push({ type: 'text', text: notice });
  return { content, ...(structured && { structuredContent: JSON.parse(json) }) };
}

export function failureOf(error: WaybillError): CallToolResult {
  const text = jsonOf(error);
  return { content: [{ type: 'text', text }], structuredContent: JSON.parse(text), isError: true };
}

/** If a hint names tools that the caller's connect token cannot use, this adds a sentence that says so. */
export function hintedFor(served: readonly Tool[], error: WaybillError): WaybillError {
  const named = error.next.flatMap(
    (advice) => (typeof advice === 'object' && 'tools' in advice && advice.tools) || [],
  );
  const barred = named.filter((name) => !served.some((tool) => tool.name === name));
  if (barred.length === 0) return error;
  const advice = `This connect token cannot call ${barred.join(' or ')}, so ask the operator.`;
  return error.with({ hint: [...error.next, advice] });
}
