import * as z from 'zod';
import { moveJournal, resumeMove } from '../../app/maintenance/move.js';
import { newHome } from '../../app/product.js';
import { openSession } from '../../app/session.js';
import { DATABASE_URL, databaseIn } from '../../config/database.js';
import type { Home } from '../../config/home.js';
import { invalidConfig } from '../../config/invalid.js';
import { journalFromVault } from '../../config/places.js';
import { openDatabase, openFiles } from '../../config/storage.js';
import { recordMove } from '../../engine/index.js';
import { verifyHome } from '../../queries/inspection.js';
import type { Cli } from '../../tools/commands/cli.js';
import { defineCommand, OperatorName } from '../../tools/commands/command.js';

const Input = z.strictObject({
  to: z
    .enum(['postgresql', 'file'])
    .describe(`Into the database at ${DATABASE_URL}, or out of it into this home.`),
  operator: OperatorName,
});

/** Records who moved the journal. This comes before the copy, so that the line is moved too. */
async function record(cli: Cli, origin: Home, { to, operator: name }: z.infer<typeof Input>): Promise<void> {
  const session = await openSession(origin, cli.actor, 'ignore');
  try {
    await recordMove(session.engine, cli.actor, to, await cli.operatorIfAny(session, name));
  } finally {
    await session.close();
  }
}

export const journalMove = defineCommand({
  path: 'journal move',
  summary:
    'Carry the journal and the vault into PostgreSQL or back, and retire the source. If it is cut short, run it again.',
  example: 'waybill journal move --to postgresql',
  input: Input,
  async run(cli, input) {
    const { home, env, terminal } = cli;
    const { places, report } = home;
    const address = databaseIn(env);
    if (!address) throw invalidConfig(`${DATABASE_URL} is not set.`, 'A move in either direction needs it.');
    const isLeaving = input.to === 'postgresql';
    const unset = isLeaving
      ? { [DATABASE_URL]: undefined }
      : { CRYPTO_MCP_WALLET_FILE: undefined, CRYPTO_MCP_TRANSFER_FILE: undefined };
    const origin = newHome({ ...env, ...unset }, report, places);
    const files = openFiles(places, home.storageOptions());
    const database = await openDatabase(address, home.storageOptions());
    const [source, target] = isLeaving ? [files, database] : [database, files];
    const plan = { source, target, journalFile: journalFromVault(places) };
    try {
      home.makePrivate();
      if (!(await resumeMove(plan))) {
        await verifyHome(origin, {}, { progress: terminal.progress });
        await record(cli, origin, input);
        await moveJournal(plan);
      }
    } finally {
      await Promise.all([files.close(), database.close()]);
    }
    terminal.err([
      isLeaving
        ? `Restart the servers with ${DATABASE_URL}. Each host needs the master key and its own config.toml.`
        : `Stop the servers on other hosts, and restart those here without ${DATABASE_URL}.`,
    ]);
    return {
      value: { moved: true, from: source.name, to: target.name },
      lines: [`The journal is now in ${target.name}. Nothing more is signed from ${source.name}.`],
    };
  },
});
