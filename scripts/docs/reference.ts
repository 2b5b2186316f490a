import { z } from 'zod';
import { ALL_ERROR_CODES } from '../../src/app/product.js';
import { loadToolsets, TOOLSETS } from '../../src/app/toolsets.js';
import { loadCommands } from '../../src/cli/commands/index.js';
import { defaultOf, fieldsOf } from '../../src/cli/program.js';
import type { Command } from '../../src/tools/commands/command.js';
import { EXIT } from '../../src/tools/commands/exit.js';
import type { Tool } from '../../src/tools/tool.js';
import { code, codeList, fenced, paragraphs, table } from './markdown.js';

const COMMANDS = await loadCommands();
const LOADED = await loadToolsets(TOOLSETS);

type Schema = z.core.JSONSchema.JSONSchema;

function typeOf(schema: Schema): string {
  if (schema.const !== undefined) return code(JSON.stringify(schema.const));
  if (schema.enum) return codeList(schema.enum.map(String));
  if (typeof schema.items === 'object' && !Array.isArray(schema.items)) {
    const { properties, type = 'value' } = schema.items;
    return `array of ${properties ? code(`{ ${Object.keys(properties).join(', ')} }`) : `${type}s`}`;
  }
  const isBounded = schema.maximum !== undefined && schema.maximum < Number.MAX_SAFE_INTEGER;
  return `${schema.type}${isBounded ? `, ${schema.minimum} to ${schema.maximum}` : ''}`;
}

function argumentRows({ properties = {}, required = [] }: Schema, prefix = ''): string[][] {
  return Object.entries(properties).flatMap(([name, schema]) => {
    if (typeof schema === 'boolean') return [];
    if (schema.properties) return argumentRows(schema, `${prefix}${name}.`);
    const meaning = `${schema.description ?? ''} ${defaultOf(schema)}`.trim();
    return [[code(prefix + name), typeOf(schema), required.includes(name) ? 'yes' : '', meaning]];
  });
}

function toolSection(
  toolset: string,
  { name, description, input, listedInput, annotations, errors }: Tool,
): string {
  return paragraphs(
    `### ${name}`,
    description,
    table(
      ['Argument', 'Type', 'Required', 'Meaning'],
      argumentRows(z.toJSONSchema(listedInput?.() ?? input, { io: 'input' })),
    ),
    [
      `Toolset: ${code(toolset)}.`,
      ...(annotations.readOnlyHint ? ['Read-only.'] : []),
      ...(errors.length > 0 ? [`Errors: ${codeList(errors)}.`] : []),
    ].join(' '),
  );
}

function commandSection(command: Command): string {
  const rows = fieldsOf(command).map(({ spelling, required, description }) => [
    code(spelling),
    required ? 'yes' : '',
    description,
  ]);
  return paragraphs(
    `### waybill ${command.path}`,
    command.summary,
    fenced('sh', [command.example]),
    table(['Argument', 'Required', 'Meaning'], rows),
  );
}

export function reference(): string {
  const errors = Object.entries(ALL_ERROR_CODES).map(([name, [kind, meaning]]) => [
    code(name),
    `${EXIT[kind]}`,
    meaning,
  ]);
  return paragraphs(
    '# Reference',
    '[Tools](#tools), [commands](#commands), [error codes](#error-codes) and [machines](#machines), generated from their declarations, and the [stored formats](#stored-formats).',
    '## Tools',
    'A result is the same JSON as text and as `structuredContent`, and its `next` says what to do. The `gno` reads and writes [answer in text](gno.md#tools) instead, and only some reads have a structure. A failure is `isError` with `{ code, message, hint }`. Unknown arguments are refused. Each tool lists its errors beyond those that any call can give, such as `invalid_arguments` and `lock_timeout`.',
    ...TOOLSETS.flatMap((name, index) => LOADED[index]?.tools.map((tool) => toolSection(name, tool)) ?? []),
    '## Commands',
    'Every command takes `--json` and `--help`. [Operating](operating.md#scripts) covers secrets, units and exit codes.',
    ...COMMANDS.map(commandSection),
    '## Error codes',
    table(['Code', 'CLI exit', 'Meaning'], errors),
  );
}
