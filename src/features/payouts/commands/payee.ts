import { z } from 'zod';
import { parseRecipient } from '../../../chains/evm/address.js';
import { invalidArgument } from '../../../core/errors.js';
import { LIMITS } from '../../../core/limits.js';
import {
  endsOf,
  type Payee,
  PayeeName,
  payeeKey,
  payeeNamed,
  payeesLike,
  withName,
} from '../../../core/payees.js';
import { counted } from '../../../core/text.js';
import {
  addPayees,
  invalidRows,
  noting,
  type Problem,
  payeesToAdd,
  recipientHistory,
  removePayee,
  type State,
} from '../../../engine/index.js';
import type { Cli } from '../../../tools/commands/cli.js';
import { defineCommand, OperatorName, type Result } from '../../../tools/commands/command.js';
import { quoted, table } from '../../../tools/commands/render.js';
import { invoke, parseInput } from '../../../tools/tool.js';
import {
  ADDRESS_HEADINGS,
  assertFits,
  assertNotRounded,
  NAME_HEADINGS,
  PAYEE_HEADINGS,
  readTable,
} from '../csv/table.js';
import { listPayees } from '../tools.js';

const READS_PASSPHRASE = "Reads: the operator's passphrase, if the home has one.";

/** A payee is for every EVM chain, so only addresses that are reserved on all of them are refused here. */
const addressIn = (text: string) => parseRecipient(text, 1, 'The address');

/** What the operator should know before signing for a payee. */
function cautionsOn(state: State, { name, address }: Payee, others: readonly Payee[]): string[] {
  const was = payeeNamed(state.payees, name)?.address;
  const paid = [...state.lanes.values()].map(
    ({ chain }) => recipientHistory(state, chain, address).resembles,
  );
  const listed = [
    ...payeesLike(state.payees, address),
    ...others.filter((other) => endsOf(other.address) === endsOf(address)),
  ];
  const alike = [...listed.map((other) => other.address), ...paid].find(
    (other) => other !== undefined && other !== address,
  );
  return [
    was !== undefined && was !== address && `  This changes its address, which was ${was}.`,
    alike !== undefined && `  It begins and ends like ${alike}, and is a different address.`,
  ].filter((line) => line !== false);
}

async function add(cli: Cli, given: readonly Payee[], operatorName: string | undefined): Promise<Result> {
  const session = await cli.open('ignore');
  const { engine, actor } = session;
  const [added, lines] = await engine.read((state) => {
    const changed = payeesToAdd(state, given);
    return [
      changed,
      changed.flatMap((each) => [withName(each.address, each.name), ...cautionsOn(state, each, changed)]),
    ] as const;
  });
  if (added.length === 0) return { value: { added }, lines: ['Already in the address book.'] };
  cli.terminal.err(lines);
  await addPayees(engine, actor, added, await cli.operatorIfAny(session, operatorName));
  return { value: { added }, lines: [`Added ${counted(added.length, 'payee')}.`] };
}

function readPayees(path: string): Payee[] {
  const headings = { address: ADDRESS_HEADINGS, name: [...NAME_HEADINGS, ...PAYEE_HEADINGS] };
  const file = readTable(path, headings, [['name'], ['address']], 'name,address');
  if (file.rows.length > LIMITS.payees)
    throw invalidArgument(`${path} has more than ${LIMITS.payees} rows.`, 'Leave some out.');
  const problems: Problem[] = [];
  const seen = new Map<string, Payee & { position: number }>();
  const payees = file.rows.flatMap(
    (row) =>
      noting(problems, row, () => {
        assertFits(file, row);
        assertNotRounded('address', row.cells.address);
        const payee = {
          name: parseInput(PayeeName, row.cells.name ?? '', () => 'The name'),
          address: addressIn(row.cells.address ?? ''),
        };
        const [byName, byAddress] = [seen.get(payeeKey(payee.name)), seen.get(payee.address)];
        if (byName && byName === byAddress) return [];
        const other = byName ?? byAddress;
        if (other)
          throw invalidArgument(`Line ${other.position} has the same ${byName ? 'name' : 'address'}.`);
        const entry = { ...payee, position: row.position };
        seen.set(payeeKey(payee.name), entry).set(payee.address, entry);
        return payee;
      }) ?? [],
  );
  if (problems.length > 0) throw invalidRows(problems, 'Line', 'Nothing was added.');
  if (payees.length === 0) throw invalidArgument(`${path} has no rows.`);
  return payees;
}

export const payeeCommands = [
  defineCommand({
    path: 'payee add',
    summary: `Give an address a name, or change a payee's address. ${READS_PASSPHRASE}`,
    example: 'waybill payee add "Office rent" 0xd8dA6BF26964aF9D7eEd9e03E53415D37aA96045',
    input: z.strictObject({ name: PayeeName, address: z.string().max(128), operator: OperatorName }),
    positional: ['name', 'address'],
    run: async (cli, { name, address, operator }) =>
      add(cli, [{ name, address: addressIn(address) }], operator),
  }),
  defineCommand({
    path: 'payee import',
    summary: `Add the payees of a CSV file, all with one passphrase. ${READS_PASSPHRASE}`,
    example: 'waybill payee import payees.csv',
    input: z.strictObject({
      csv: z.string().describe('A file with a name and an address in each row.'),
      operator: OperatorName,
    }),
    positional: ['csv'],
    run: async (cli, { csv, operator }) => add(cli, readPayees(csv), operator),
  }),
  defineCommand({
    path: 'payee list',
    summary: 'List the address book.',
    example: 'waybill payee list',
    input: listPayees.input,
    positional: ['search'],
    async run(cli, input) {
      const value = await invoke(listPayees, await cli.open('ignore'), input);
      return {
        value,
        lines: table([
          ['ADDRESS', 'NAME'],
          ...value.payees.map(({ name, address }) => [address, quoted(name)]),
        ]),
      };
    },
  }),
  defineCommand({
    path: 'payee remove',
    summary: 'Take a payee out of the address book. Requests that are already open keep its address.',
    example: 'waybill payee remove "Office rent"',
    input: z.strictObject({ name: PayeeName }),
    positional: ['name'],
    async run(cli, { name }) {
      const { engine, actor } = await cli.open('ignore');
      const removed = await removePayee(engine, actor, name);
      return { value: { removed }, lines: [`Removed ${withName(removed.address, removed.name)}.`] };
    },
  }),
];
