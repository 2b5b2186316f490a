import { createReadStream, statSync } from 'node:fs';
import { createInterface } from 'node:readline';
import * as z from 'zod';
import { hasCode } from '../../../core/errors.js';
import { VERSION } from '../../../core/version.js';
import { inspectJournal } from '../../../queries/inspection.js';
import type { Cli } from '../../../tools/commands/cli.js';
import { defineCommand, flag } from '../../../tools/commands/command.js';
import { EXIT } from '../../../tools/commands/exit.js';
import { quoted, table } from '../../../tools/commands/render.js';
import { callLogPath } from '../call-log.js';
import { ProfilesFlag } from '../context.js';
import { openGno } from '../host.js';
import { type Imported, importOldFile } from '../import/import.js';
import { gnoToolset } from '../tools/index.js';
import { gnoAuditEntries } from './audit.js';

const sessionsPath = z
  .string()
  .optional()
  .describe("Where gnomcp's session files are. Default: GNOMCP_SESSIONS_PATH.");
const auditPath = z
  .string()
  .optional()
  .describe("A file for a log of tool calls in gnomcp's format. Default: GNOMCP_AUDIT_PATH.");

/** The journal's entries, then those of the call log for calls that opened no request. */
async function printAudit({ home, terminal }: Cli, named: string | undefined, text = ''): Promise<number> {
  const { path } = callLogPath(home, named);
  const print = async (line: string) => line.includes(text) && terminal.out([line]);
  if (await home.use((storage) => storage.hasJournal())) {
    await inspectJournal(home, async (source) => {
      for await (const entry of gnoAuditEntries(source)) await print(JSON.stringify(entry));
    });
  }
  // A log that goes to a terminal or another device cannot be read back.
  if (statSync(path, { throwIfNoEntry: false })?.isFile())
    for await (const line of createInterface({ input: createReadStream(path), crlfDelay: Infinity }))
      if (!line.includes('"request_id":')) await print(line);
  return EXIT.done;
}

export const gnoCommands = [
  defineCommand({
    path: 'gno',
    summary: "Serve the gno.land tools on stdio, in gnomcp's place. Its flags take one dash or two.",
    example: 'waybill gno -config profiles.toml',
    input: z.strictObject({
      config: ProfilesFlag,
      auditPath,
      auditReads: flag('Log reads too.'),
      sessionsPath,
    }),
    run: (cli, options) => cli.app.serve(cli, [gnoToolset(options)]),
  }),

  defineCommand({
    path: 'gno version',
    summary: 'Print the version.',
    example: 'waybill gno version',
    input: z.strictObject({}),
    run: async () => ({ value: { version: VERSION }, lines: [VERSION] }),
  }),

  defineCommand({
    path: 'gno import',
    summary:
      "Bring gnomcp's key and session files into the vault, leaving them unchanged. Reads: their passphrase, if it is not in GNOMCP_SESSION_PASSPHRASE.",
    example: 'waybill gno import',
    input: z.strictObject({ config: ProfilesFlag, sessionsPath }),
    async run(cli, options) {
      const session = await openGno(cli, 'read', options);
      let passphrase = cli.env.GNOMCP_SESSION_PASSPHRASE || undefined;
      const files: Imported[] = [];
      for (const file of session.gno.oldFiles()) {
        let outcome = await importOldFile(session, file, passphrase);
        if (passphrase === undefined && outcome.code === 'wrong_passphrase') {
          passphrase = await cli.terminal.secret("gnomcp's passphrase").catch((error: unknown) => {
            if (hasCode(error, 'invalid_arguments')) return '';
            throw error;
          });
          outcome = await importOldFile(session, file, passphrase);
        }
        files.push(outcome);
      }
      const rows = files.map(({ result, kind, profile, name, chain_id, why }) => [
        result,
        kind,
        quoted(profile),
        quoted(name),
        chain_id,
        why,
      ]);
      return {
        value: { files },
        lines:
          files.length > 0
            ? table([['RESULT', 'KIND', 'PROFILE', 'NAME', 'CHAIN', ''], ...rows])
            : ['gnomcp has left no key or session files.'],
        exit: files.some(({ result }) => result === 'failed') ? EXIT.failed : EXIT.done,
      };
    },
  }),

  defineCommand({
    path: 'gno audit tail',
    summary: 'Print one line of JSON for each gno.land request and change of keys.',
    example: 'waybill gno audit tail',
    input: z.strictObject({ auditPath }),
    run: (cli, input) => printAudit(cli, input.auditPath),
  }),

  defineCommand({
    path: 'gno audit grep',
    summary: 'Print those of the same lines that hold some text.',
    example: 'waybill gno audit grep gno_call',
    input: z.strictObject({ text: z.string(), auditPath }),
    positional: ['text'],
    run: (cli, input) => printAudit(cli, input.auditPath, input.text),
  }),
];
