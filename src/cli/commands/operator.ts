import * as z from 'zod';
import {
  assertLongEnough,
  newRecoveryCode,
  openOperator,
  openRecoveryCode,
  resealOperator,
  type SealedOperator,
  sealOperator,
} from '../../custody/operator-keys.js';
import {
  addOperator,
  assertNameFree,
  assertNotFounded,
  assertPasskeyExists,
  assertRecoveryCode,
  assertRemovable,
  changePassphrase,
  changeRecoveryCode,
  chooseOperator,
  initOperators,
  quorumPending,
  recoverOperator,
  removeOperator,
  removePasskey,
} from '../../engine/index.js';
import type { Cli } from '../../tools/commands/cli.js';
import { defineCommand, OperatorName } from '../../tools/commands/command.js';
import { unlessWaiting } from '../../tools/commands/decide.js';
import { fields, quoted, table } from '../../tools/commands/render.js';
import type { Session } from '../../tools/session.js';

// "caller" is reserved: `approvedBy` holds either that word or an operator's name.
const Name = z
  .string()
  .regex(
    /^(?!caller$)[A-Za-z0-9][\w.@-]{0,63}$/,
    'must be up to 64 letters, digits and . _ @ -, and not "caller"',
  );

export const KEEP_THE_CODE =
  'The recovery code is shown only now. It replaces a lost operator and opens backups, so keep it offline.';

export const newKey = async ({ terminal }: Cli, name: string) =>
  sealOperator(name, await terminal.newSecret(`New passphrase for ${name}`, assertLongEnough));

/** Makes the first operator, and returns the recovery code. */
export async function foundOperator({ engine, actor }: Session, key: SealedOperator): Promise<string> {
  const recoveryCode = newRecoveryCode();
  await initOperators(engine, actor, key, openRecoveryCode(recoveryCode));
  return recoveryCode;
}

const described = ({ name, publicKey }: { name: string; publicKey: string }, recoveryCode?: string) => ({
  value: { name, publicKey, recoveryCode },
  lines: fields([
    ['operator', name],
    ['public key', publicKey],
    ['recovery code', recoveryCode],
  ]),
});

export const operatorCommands = [
  defineCommand({
    path: 'operator init',
    summary: 'Make the first operator, and print a recovery code once. Reads: the new passphrase.',
    example: 'waybill operator init',
    input: z.strictObject({ name: Name.default('operator') }),
    positional: ['name'],
    async run(cli, { name }) {
      const session = await cli.open('ignore');
      await session.engine.read(assertNotFounded);
      const key = await newKey(cli, name);
      const recoveryCode = await foundOperator(session, key);
      cli.terminal.err([KEEP_THE_CODE]);
      return described(key, recoveryCode);
    },
  }),

  defineCommand({
    path: 'operator add',
    summary: "Add an operator. Reads: an existing operator's passphrase, then the new one's.",
    example: 'waybill operator add treasurer',
    input: z.strictObject({ name: Name, operator: OperatorName }),
    positional: ['name'],
    async run(cli, { name, operator }) {
      const session = await cli.open('ignore');
      await session.engine.read((state) => assertNameFree(state, name));
      const [by, key] = [await cli.unlockOperator(session, operator), await newKey(cli, name)];
      await addOperator(session.engine, session.actor, key, by);
      return described(key);
    },
  }),

  defineCommand({
    path: 'operator remove',
    summary:
      "Remove an operator. What they approved and is not yet signed must be approved again. Reads: an operator's passphrase.",
    example: 'waybill operator remove treasurer --operator operator',
    input: z.strictObject({ name: Name, operator: OperatorName }),
    positional: ['name'],
    async run(cli, { name, operator }) {
      const session = await cli.open('ignore');
      await session.engine.read((state) => assertRemovable(state, name));
      await removeOperator(session.engine, session.actor, name, await cli.unlockOperator(session, operator));
      return { value: { name, removed: true }, lines: [`Removed operator ${name}.`] };
    },
  }),

  defineCommand({
    path: 'operator list',
    summary: 'List the operators, their public keys and their passkeys.',
    example: 'waybill operator list',
    input: z.strictObject({}),
    async run(cli) {
      const { engine } = await cli.open('ignore');
      const [operators, passkeys] = await engine.read(
        (state) => [[...state.operators], [...state.passkeys.values()]] as const,
      );
      const rows = passkeys.map(({ id, operator, label, origin }) => [id, operator, quoted(label), origin]);
      return {
        value: { operators: operators.map(([name, publicKey]) => ({ name, publicKey })), passkeys },
        lines: [
          ...table([['OPERATOR', 'PUBLIC KEY'], ...operators]),
          ...(rows.length > 0 ? ['', ...table([['PASSKEY', 'OPERATOR', 'LABEL', 'FOR'], ...rows])] : []),
        ],
      };
    },
  }),

  defineCommand({
    path: 'operator remove-passkey',
    summary:
      "Remove a passkey, which ends its sessions and its approvals of what is not yet signed. Reads: an operator's passphrase.",
    example: 'waybill operator remove-passkey --id=<passkey-id>',
    input: z.strictObject({
      id: z.string().describe('As `operator list` shows it.'),
      operator: OperatorName,
    }),
    async run(cli, { id, operator }) {
      const session = await cli.open('ignore');
      await session.engine.read((state) => assertPasskeyExists(state, id));
      const waiting = await removePasskey(
        session.engine,
        session.actor,
        id,
        await cli.unlockOperator(session, operator),
      );
      if (waiting) throw quorumPending(waiting);
      return { value: { id, removed: true }, lines: ['Removed the passkey.'] };
    },
  }),

  defineCommand({
    path: 'operator passwd',
    summary: "Change an operator's passphrase. Reads: the old one, then the new.",
    example: 'waybill operator passwd',
    input: z.strictObject({ operator: OperatorName }),
    async run(cli, { operator }) {
      const session = await cli.open('ignore');
      const { engine, actor } = session;
      const key = await cli.operatorKey(session, operator);
      const old = await cli.terminal.secret(`Passphrase of ${key.name}`);
      await openOperator(key, old);
      const chosen = await cli.terminal.newSecret('New passphrase', assertLongEnough);
      await changePassphrase(engine, actor, await resealOperator(key, old, chosen));
      return { value: { name: key.name, changed: true }, lines: [`Changed the passphrase of ${key.name}.`] };
    },
  }),

  defineCommand({
    path: 'operator recover',
    summary:
      'Give an operator whose passphrase is lost a new key, and remove their passkeys. Reads: the recovery code, then the new passphrase.',
    example: 'waybill operator recover',
    input: z.strictObject({ name: Name.optional().describe('Needed only when there are several.') }),
    positional: ['name'],
    async run(cli, input) {
      const { engine, actor } = await cli.open('ignore');
      const [name] = await engine.read((state) => chooseOperator(state.operators, input.name));
      const recovery = openRecoveryCode(await cli.terminal.secret('Recovery code'));
      await engine.read((state) => assertRecoveryCode(state, recovery));
      const key = await newKey(cli, name);
      await recoverOperator(engine, actor, key, recovery);
      return described(key);
    },
  }),

  defineCommand({
    path: 'operator new-code',
    summary:
      "Replace the recovery code. Earlier backups still open with the old one. Reads: an operator's passphrase.",
    example: 'waybill operator new-code',
    input: z.strictObject({ operator: OperatorName }),
    async run(cli, { operator }) {
      const session = await cli.open('ignore');
      const [by, recoveryCode] = [await cli.unlockOperator(session, operator), newRecoveryCode()];
      const waiting = await changeRecoveryCode(
        session.engine,
        session.actor,
        openRecoveryCode(recoveryCode),
        by,
      );
      cli.terminal.err([
        KEEP_THE_CODE,
        waiting && 'Keep the old code too, since it is the one that works until this change is approved.',
      ]);
      return unlessWaiting(cli, waiting, { value: { recoveryCode }, lines: [recoveryCode] });
    },
  }),
];
