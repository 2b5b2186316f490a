import { Argument, Command as Commander, Option } from 'commander';
import * as z from 'zod';
import { FEATURES } from '../app/product.js';
import { VERSION } from '../core/version.js';
import { type Command, flagName } from '../tools/commands/command.js';
import type { Process } from '../tools/commands/terminal.js';
import { parseInput } from '../tools/tool.js';

const GROUPS: Record<string, string> = {
  account: 'Make, import, back up and delete accounts',
  requests: 'List requests, decide on them, and unstick them',
  policy: 'Read, try and apply the limits on agents',
  operator: 'Manage the people whose signature widens authority',
  token: 'Make, list and revoke the connect tokens of other agents',
  journal: 'Check and mend the journal',
  audit: 'Search, export and reconcile history',
  backup: 'Save and restore a home',
  vault: 'Change the master key',
  ...Object.assign({}, ...FEATURES.map(({ commandGroups }) => commandGroups)),
};

type Input = Record<string, unknown>;

interface Field {
  name: string;
  spelling: string;
  type: string;
  description: string;
  positional: boolean;
  required: boolean;
}

const isNumeric = (type: string) => type === 'number' || type === 'integer';

/** A sentence for a default that is worth stating. */
export function defaultOf(schema: z.core.JSONSchema.JSONSchema): string {
  const text = String(schema.default ?? '');
  return text && `Default: ${text.replace(/\.$/, '')}.`;
}

export function fieldsOf({ input, positional = [] }: Command): Field[] {
  const { properties = {}, required = [] } = z.toJSONSchema(input, { io: 'input' });
  return Object.entries(properties).flatMap(([name, schema]) => {
    if (typeof schema === 'boolean') return [];
    const type = String(schema.type);
    const isPositional = positional.includes(name);
    const choices = schema.enum ? ` One of: ${schema.enum.join(', ')}.` : '';
    const byDefault = type === 'boolean' ? '' : ` ${defaultOf(schema)}`.trimEnd();
    const operand = `${flagName(name)}${type === 'array' ? '...' : ''}`;
    const bracketed = required.includes(name) ? `<${operand}>` : `[${operand}]`;
    const placeholder = isNumeric(type) ? ' <number>' : ' <text>';
    const spelling = isPositional ? bracketed : `--${flagName(name)}${type === 'boolean' ? '' : placeholder}`;
    const description =
      `${schema.description ?? ''}${choices}${byDefault}${type === 'array' && !isPositional ? ' Repeat the flag for each.' : ''}`.trim();
    return { name, spelling, type, description, positional: isPositional, required: required.includes(name) };
  });
}

function optionValue(type: string, text: string | undefined, before: unknown): unknown {
  if (type === 'array') return [...(Array.isArray(before) ? before : []), text];
  return isNumeric(type) ? Number(text || Number.NaN) : (text ?? true);
}

/** The group that a command belongs to, such as `audit` for `audit tail`. Missing groups are created. */
function parentOf(program: Commander, { path, example }: Command): Commander {
  const words = path.split(' ').slice(0, -1);
  return words.reduce(
    (parent, word, index) =>
      parent.commands.find((each) => each.name() === word) ??
      parent
        .command(word)
        .description(GROUPS[words.slice(0, index + 1).join(' ')] ?? '')
        .addHelpText('before', `Example:\n  ${example}\n`),
    program,
  );
}

function declare(parent: Commander, command: Command, choose: (input: Input) => void): void {
  const fields = fieldsOf(command);
  const leaf = parent.command(command.path.split(' ').at(-1) ?? '').description(command.summary);
  leaf
    .addHelpText('before', `Example:\n  ${command.example}\n`)
    .option('--json', 'Print the result as JSON.');
  const options = new Map<string, string>();
  for (const { name, spelling, description, positional, type } of fields) {
    if (positional) leaf.addArgument(new Argument(spelling, description));
    else {
      const option = new Option(spelling, description).argParser<unknown>((text, before) =>
        optionValue(type, text, before),
      );
      options.set(name, option.attributeName());
      leaf.addOption(option);
    }
  }
  leaf.action(() => {
    const flags = [...options].map(([name, attribute]) => [name, leaf.getOptionValue(attribute)]);
    const operands = (command.positional ?? []).map((name, index) => [name, leaf.processedArgs[index]]);
    const given = Object.fromEntries([...flags, ...operands].filter(([, value]) => value !== undefined));
    const spell = ([name]: PropertyKey[]) =>
      fields.find((field) => field.name === name)?.spelling.split(' ')[0] ?? '';
    choose(parseInput(command.input, given, spell));
  });
}

export const namedBy = (commands: readonly Command[], argv: readonly string[]): Command | undefined =>
  commands.findLast(({ path }) => path.split(' ').every((word, index) => word === argv[index]));

/** Returns the chosen command with its checked input. Throws commander's error for help, and for bad usage. */
export function parseCommandLine(commands: readonly Command[], argv: readonly string[], process: Process) {
  let chosen: { command: Command; input: Input } | undefined;
  const program = new Commander('waybill')
    .description('Lets AI agents move funds at most once, as approved, with a journal that proves it.')
    .version(VERSION)
    .option('--json', 'Print the result as JSON.')
    .addHelpText('before', 'Example:\n  waybill demo\n')
    .exitOverride()
    .enablePositionalOptions()
    // Usage errors are printed with a code, and without whatever secret they may quote.
    .configureOutput({
      outputError() {},
      writeOut: (text) => process.stdout.write(text),
      writeErr: (text) => process.stderr.write(text),
    });
  for (const command of commands) {
    declare(parentOf(program, command), command, (input) => {
      chosen = { command, input };
    });
  }
  const respelled = FEATURES.reduce((words, { respell }) => respell?.(words) ?? words, argv);
  program.parse(respelled, { from: 'user' });
  return chosen;
}
