import { Argument, Command as Commander, Option } from 'commander';
import * as z from 'zod';
import { VERSION } from '../core/version.js';
import { parseInput } from '../operations/operation.js';
import { type Command, flagName } from './command.js';

const GROUPS: Record<string, string> = {
  account: 'Make, import, back up and delete accounts',
  transfer: 'Pay, in one step or stage by stage',
  requests: 'List requests, decide on them, and unstick them',
  policy: 'Read, try and apply the limits on agents',
  operator: 'Manage the people whose signature widens authority',
  journal: 'Check and mend the journal',
  audit: 'Search, export and reconcile history',
  backup: 'Save and restore a home',
  vault: 'Change the master key',
};

export interface Field {
  name: string;
  spelling: string;
  type: string;
  description: string;
  positional: boolean;
  required: boolean;
}

export function fieldsOf({ input, positional = [] }: Command): Field[] {
  const { properties = {}, required = [] } = z.toJSONSchema(input, { io: 'input' });
  return Object.entries(properties).flatMap(([name, schema]) => {
    if (typeof schema === 'boolean') return [];
    const type = String(schema.type);
    const isPositional = positional.includes(name);
    const choices = schema.enum ? ` One of: ${schema.enum.join(', ')}.` : '';
    const byDefault =
      schema.default === undefined || type === 'boolean' ? '' : ` Default: ${schema.default}.`;
    const bracketed = required.includes(name) ? `<${flagName(name)}>` : `[${flagName(name)}]`;
    const spelling = isPositional
      ? bracketed
      : `--${flagName(name)}${type === 'boolean' ? '' : type === 'string' ? ' <text>' : ' <number>'}`;
    const description = `${schema.description ?? ''}${choices}${byDefault}`.trim();
    return { name, spelling, type, description, positional: isPositional, required: required.includes(name) };
  });
}

function declare(
  parent: Commander,
  command: Command,
  choose: (command: Command, input: Record<string, unknown>) => void,
): void {
  const fields = fieldsOf(command);
  const leaf = parent.command(command.path.split(' ').at(-1) ?? '').description(command.summary);
  leaf
    .addHelpText('before', `Example:\n  ${command.example}\n`)
    .option('--json', 'Print the result as JSON.');
  for (const { spelling, description, positional, type } of fields) {
    const numeric = type === 'number' || type === 'integer';
    if (positional) leaf.addArgument(new Argument(spelling, description));
    else
      leaf.addOption(
        new Option(spelling, description).argParser<unknown>((text) =>
          numeric ? Number(text || Number.NaN) : (text ?? true),
        ),
      );
  }
  leaf.action(() => {
    const { json: _json, ...options } = leaf.opts();
    const given = {
      ...options,
      ...Object.fromEntries((command.positional ?? []).map((name, index) => [name, leaf.args[index]])),
    };
    const spell = ([name]: PropertyKey[]) =>
      fields.find((field) => field.name === name)?.spelling.split(' ')[0] ?? '';
    choose(command, parseInput(command.input, given, spell));
  });
}

/** Returns the chosen command with its checked input. Throws commander's error for help, and for bad usage. */
export function parseCommandLine(commands: readonly Command[], argv: readonly string[]) {
  let chosen: { command: Command; input: Record<string, unknown> } | undefined;
  const program = new Commander('waybill')
    .description('Lets AI agents move funds at most once, as approved, with a journal that proves it.')
    .version(VERSION)
    .option('--json', 'Print the result as JSON.')
    .addHelpText('before', 'Example:\n  waybill demo\n')
    .exitOverride()
    // Usage errors are printed with a code, and without whatever secret they may quote.
    .configureOutput({ outputError() {} });
  for (const command of commands) {
    const [noun = '', verb] = command.path.split(' ');
    const group = verb === undefined ? program : program.commands.find((each) => each.name() === noun);
    const parent =
      group ??
      program
        .command(noun)
        .description(GROUPS[noun] ?? '')
        .addHelpText('before', `Example:\n  ${command.example}\n`);
    declare(parent, command, (picked, input) => {
      chosen = { command: picked, input };
    });
  }
  program.parse(argv, { from: 'user' });
  return chosen;
}
