import * as z from 'zod';
import { reconcile, survey } from '../../engine/audit/reconcile.js';
import { Scan } from '../../engine/audit/scan.js';
import { inspectJournal } from '../../home/inspection.js';
import { driversOf } from '../../home/session.js';
import { usesGno } from '../cli.js';
import { defineCommand, JournalFile } from '../command.js';
import { EXIT } from '../exit.js';
import { streamResult } from '../stream.js';

export const auditReconcile = defineCommand({
  path: 'audit reconcile',
  summary:
    'Hold the journal against the chains: receipts, amounts, fees, and nonces that it cannot explain. It writes nothing.',
  example: 'waybill audit reconcile',
  input: z.strictObject({ file: JournalFile }),
  async run(cli, { file }) {
    const { home, terminal } = cli;
    const inspection = { file, progress: terminal.progress };
    const drivers = driversOf(home.settings());
    const state = await inspectJournal(home, (source) => new Scan(source).finish(), inspection);
    if (usesGno(state)) drivers.push(...((await cli.gnoIfLoadable())?.drivers ?? []));
    const lanes = await survey(state, drivers);
    const tally = { checked: 0, pending: 0, adopted: 0 };
    let found = 0;
    await inspectJournal(
      home,
      (source) =>
        streamResult(terminal, 'discrepancies', async function* () {
          for await (const value of reconcile(source, lanes, tally)) {
            found++;
            const { kind, chain, signer, requestId, nonce, transactionId, message } = value;
            const where = [
              kind,
              chain,
              signer,
              requestId,
              nonce !== undefined && `nonce ${nonce}`,
              transactionId,
            ];
            yield { value, lines: [where.filter(Boolean).join('  '), `  ${message}`] };
          }
          const summary = `Checked ${tally.checked} transactions: ${found} discrepancies. ${tally.pending} are pending, and ${tally.adopted} nonces of others were adopted.`;
          return { value: { ok: found === 0, ...tally }, lines: [summary] };
        }),
      inspection,
    );
    return found === 0 ? EXIT.done : EXIT.failed;
  },
});
