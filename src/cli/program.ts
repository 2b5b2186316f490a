import { Argument, Command as Commander, Option } from 'commander';
import * as z from 'zod';
import { VERSION } from '../core/version.js';
import { type Command, flagName } from '../tools/commands/command.js';
import { parseInput } from '../tools/tool.js';

const GROUPS: Record<string, string> = {
  account: 'Make, import, back up and delete accounts',
  transfer: 'Pay, in one step or stage by stage',
  swap: 'Swap tokens, from an account or as a plan for another wallet',
  requests: 'List requests, decide on them, and unstick them',
  faucet: "Let agents ask Citrate's faucet for a deploy's funds",
  policy: 'Read, try and apply the limits on agents',
  gate: 'Decide which code agents may ask to deploy',
  operator: 'Manage the people whose signature widens authority',
  token: 'Make, list and revoke the connect tokens of other agents',
  journal: 'Check and mend the journal',
  audit: 'Search, export and reconcile history',
  backup: 'Save and restore a home',
  vault: 'Change the master key',
  'gno profile': "Manage gno.land's profiles",
  'gno key': 'Manage agent keys, and move coins between them',
  'gno session': 'Let an agent act as you, within bounds',
  'gno auth': 'Show the sessions',
  'gno cla': "Read and sign a chain's contributor agreement",
  'gno faucet': "Ask a testnet's faucet for coins",
  'gno audit': "Print gno.land's writes, in gnomcp's format",
};

export interface Field {
  name: string;
  spelling: string;
  type: string;
  description: string;
  positional: boolean;
  required: boolean;
}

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
    const bracketed = required.includes(name) ? `<${flagName(name)}>` : `[${flagName(name)}]`;
    const spelling = isPositional
      ? bracketed
      : `--${flagName(name)}${type === 'boolean' ? '' : type === 'number' || type === 'integer' ? ' <number>' : ' <text>'}`;
    const description =
      `${schema.description ?? ''}${choices}${byDefault}${type === 'array' ? ' Repeat the flag for each.' : ''}`.trim();
    return { name, spelling, type, description, positional: isPositional, required: required.includes(name) };
  });
}

function optionValue(type: string, text: string | undefined, before: unknown): unknown {
  if (type === 'array') return [...(Array.isArray(before) ? before : []), text];
  return type === 'number' || type === 'integer' ? Number(text || Number.NaN) : (text ?? true);
}

/** The command that holds the last word of a path. A group that is not itself a command is made on the way. */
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

/** gnomcp is written in Go, whose flags take one dash or two. */
const GO_FLAG =
  /^-(config|audit-path|audit-reads|sessions-path|from-gnoweb|rpc|chain-id|master|indexer-url|help)(=|$)/;

function inOurSpelling(word: string): string[] {
  const flag = GO_FLAG.test(word) ? `-${word}` : word;
  return flag === '--audit-reads=false' ? [] : [flag === '--audit-reads=true' ? '--audit-reads' : flag];
}

const withTwoDashes = (argv: readonly string[]) =>
  argv[0] === 'gno' && /^(-|profile$|audit$|import$)/.test(argv[1] ?? '')
    ? argv.flatMap(inOurSpelling)
    : argv;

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
    const operands = (command.positional ?? []).map((name, index) => [name, leaf.args[index]]);
    const given = Object.fromEntries([...flags, ...operands].filter(([, value]) => value !== undefined));
    const spell = ([name]: PropertyKey[]) =>
      fields.find((field) => field.name === name)?.spelling.split(' ')[0] ?? '';
    choose(command, parseInput(command.input, given, spell));
  });
}

const leadsTo = (path: string, line: string) => `${line} `.startsWith(`${path} `);

export const namedBy = (commands: readonly Command[], argv: readonly string[]): Command | undefined =>
  commands.findLast(({ path }) => path.split(' ').every((word, index) => word === argv[index]));

/** Declaring a command takes milliseconds. A line that names one needs only those above and below it. */
function inReach(commands: readonly Command[], argv: readonly string[]): readonly Command[] {
  const named = namedBy(commands, argv);
  return named
    ? commands.filter(({ path }) => leadsTo(path, named.path) || leadsTo(named.path, path))
    : commands;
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
    .enablePositionalOptions()
    // Usage errors are printed with a code, and without whatever secret they may quote.
    .configureOutput({ outputError() {} });
  for (const command of inReach(commands, argv)) {
    declare(parentOf(program, command), command, (picked, input) => {
      chosen = { command: picked, input };
    });
  }
  program.parse(withTwoDashes(argv), { from: 'user' });
  return chosen;
}
