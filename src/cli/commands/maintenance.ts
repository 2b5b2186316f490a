import * as z from 'zod';
import { createBackup } from '../../app/maintenance/backup.js';
import { planRepair, repair } from '../../app/maintenance/repair.js';
import { restoreBackup } from '../../app/maintenance/restore.js';
import { readKeyFile } from '../../config/given-key.js';
import { hasCode } from '../../core/errors.js';
import { counted } from '../../core/text.js';
import { openRecoveryCode } from '../../custody/operator-keys.js';
import { rotateMasterKey, sealedKeyIn } from '../../engine/index.js';
import { defineCommand, flag, OperatorName } from '../../tools/commands/command.js';
import { EXIT } from '../../tools/commands/exit.js';
import { fields, formatCounts, quoted } from '../../tools/commands/render.js';

const RECONCILE =
  'The home is frozen, and any connect tokens are revoked. Run `waybill audit reconcile`, `waybill account sync` where it says so, then `waybill unfreeze`.';

export const maintenanceCommands = [
  defineCommand({
    path: 'journal repair',
    summary:
      'Keep a damaged journal aside, go on from its last sound line, and say what was lost. It leaves the home frozen.',
    example: 'waybill journal repair --dry-run',
    input: z.strictObject({
      dryRun: flag('Say what would be lost, and change nothing.'),
      yes: flag('Do not ask.'),
      operator: OperatorName,
      recoveryCode: flag('Sign with the recovery code, if no operator that the sound lines know is left.'),
    }),
    async run(cli, input) {
      const { home, terminal } = cli;
      const storage = await cli.storage();
      const plan = await planRepair(home, storage, terminal.progress);
      if (!plan)
        return { value: { repaired: false }, lines: ['The journal is sound. There is nothing to repair.'] };
      const { loss } = plan;
      const events = formatCounts(loss.events);
      const lines = [
        plan.fault,
        `Kept: ${counted(loss.linesKept, 'line')}. Lost: ${loss.linesLost} (${events || 'none readable'}).`,
        ...loss.requests.map(({ requestId, idempotencyKey, transactionIds }) =>
          ['  request', requestId, idempotencyKey && `key ${quoted(idempotencyKey)}`, ...transactionIds]
            .filter(Boolean)
            .join('  '),
        ),
      ];
      if (input.dryRun) return { value: { repaired: false, ...loss }, lines };
      const asks = terminal.isInteractive && !input.yes;
      // Show what will be lost before asking for a confirmation or a passphrase.
      if (asks || plan.operators.size > 0) terminal.err(lines);
      if (asks && !(await terminal.confirm('Go on without those lines?'))) return EXIT.failed;
      const unlock = async () =>
        input.recoveryCode
          ? openRecoveryCode(await terminal.secret('Recovery code')).operator
          : cli.unlock(sealedKeyIn(plan.vault, plan.operators, input.operator));
      const operator = plan.operators.size > 0 ? await unlock() : undefined;
      const damagedFile = await repair(storage, cli.actor, plan, operator);
      terminal.err([`${RECONCILE} Restart any server.`]);
      return {
        value: { repaired: true, damagedFile, ...loss },
        lines: [...lines, damagedFile && `What was damaged is kept in ${damagedFile}.`],
      };
    },
  }),

  defineCommand({
    path: 'backup create',
    summary:
      'Write the journal, the sealed vault and config.toml to one new file. Servers may go on running.',
    example: 'waybill backup create waybill.backup',
    input: z.strictObject({ file: z.string().min(1) }),
    positional: ['file'],
    async run({ home, terminal }, { file }) {
      const value = await createBackup(home, file, terminal.progress);
      terminal.err([
        !value.opensWithRecoveryCode &&
          'This home has no operator and so no recovery code: only its master key opens this backup.',
        ...value.keysNotHeld.map(
          (id) =>
            `It does not hold the key of account ${id}, which is in a remote signer. Back that up where it is kept.`,
        ),
      ]);
      return {
        value,
        lines: fields([
          ['file', value.file],
          ['lines', value.length],
          ['last hash', value.hash],
        ]),
      };
    },
  }),

  defineCommand({
    path: 'backup restore',
    summary:
      'Verify a backup, and restore it into a home that has no journal. Reads: the recovery code, if the master key is not at hand.',
    example: 'waybill backup restore waybill.backup',
    input: z.strictObject({
      file: z.string().min(1),
      recoveryCode: flag('Open it with the recovery code, whatever master key is at hand.'),
    }),
    positional: ['file'],
    async run(cli, { file, recoveryCode }) {
      const { home, terminal, actor } = cli;
      const askForCode = (keyFault: unknown) =>
        terminal.secret('Recovery code').catch((error: unknown) => {
          throw keyFault && hasCode(error, 'invalid_arguments') ? keyFault : error;
        });
      const value = await restoreBackup(home, await cli.storage(), actor, file, {
        askForCode,
        useCode: recoveryCode,
        progress: terminal.progress,
      });
      terminal.err([RECONCILE]);
      const restored = `${counted(value.length, 'line')} and ${counted(value.accounts, 'account')}`;
      return { value, lines: [`Restored ${restored}, as of ${value.createdAt}.`] };
    },
  }),

  defineCommand({
    path: 'vault rotate',
    summary: 'Change the master key. Running servers carry on, and need the new key when they next start.',
    example: 'waybill vault rotate --new-key-file next.key',
    input: z.strictObject({
      newKeyFile: z
        .string()
        .optional()
        .describe('A file that holds the new key. Without one, a key is generated.'),
    }),
    async run(cli, { newKeyFile }) {
      const given = newKeyFile === undefined ? undefined : readKeyFile(newKeyFile, '--new-key-file');
      const { engine, actor } = await cli.open('ignore');
      const { key, file } = given ? { key: given, file: newKeyFile } : cli.home.masterKeys().generate();
      await rotateMasterKey(engine, actor, key);
      return {
        value: { rotated: true, keyFile: file },
        lines: [
          `The master key is now the one in ${file}.`,
          given
            ? 'Set WAYBILL_MASTER_KEY_FILE or WAYBILL_MASTER_KEY to it.'
            : 'Unset any variable that gives the old one: this file is found by itself.',
          'Earlier backups still need the old key, or the recovery code.',
        ],
      };
    },
  }),
];
