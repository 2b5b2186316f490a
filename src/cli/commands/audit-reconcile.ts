import * as z from 'zod';
import { otherDrivers } from '../../app/product.js';
import { driversOf } from '../../app/session.js';
import { namespaceOf } from '../../core/chain.js';
import { counted } from '../../core/text.js';
import { readLaneCounts, reconcile, Scan, type Tally } from '../../engine/index.js';
import { usedChains } from '../../queries/accounts-view.js';
import { defineCommand, JournalFile } from '../../tools/commands/command.js';
import { EXIT } from '../../tools/commands/exit.js';
import type { Lines } from '../../tools/commands/terminal.js';
import { streamResult } from '../stream.js';

function howToName(chain: string, configFile: string): string[] {
  if (namespaceOf(chain) === 'gno') {
    return [
      `To check ${chain}, name one of its nodes:`,
      `  waybill gno profile add <name> --rpc <url> --chain-id ${chain.slice('gno:'.length)}`,
    ];
  }
  return [
    `To check ${chain}, name one of its nodes in ${configFile}:`,
    `  [chains."${chain}"]`,
    '  rpc_url = "<url>"',
  ];
}

function summaryOf(tally: Tally, found: number, unchecked: Set<string>): Lines {
  const { checked, pending, adopted, unseen, beforeReset } = tally;
  return [
    `Checked ${counted(checked, 'transaction')}: ${counted(found, 'discrepancy', 'discrepancies')}. ${counted(pending, 'is', 'are')} pending, and ${counted(adopted, 'nonce of another was', 'nonces of others were')} adopted.`,
    unseen > 0 &&
      `No node has shown what ${counted(unseen, 'transaction')} of others did. \`waybill account sync\` asks again.`,
    beforeReset > 0 && `Left out: ${counted(beforeReset, 'transaction')} from before a chain was reset.`,
    unchecked.size > 0 &&
      `That is not the whole journal. Not checked, or only in part: ${[...unchecked].join(', ')}.`,
  ];
}

export const auditReconcile = defineCommand({
  path: 'audit reconcile',
  summary:
    'Hold the journal against the chains: receipts, amounts, fees, and nonces that it cannot explain. It writes nothing. Each chain needs a node: rpc_url under [chains."eip155:<id>"] in config.toml, or a gno.land profile.',
  example: 'waybill audit reconcile',
  input: z.strictObject({ file: JournalFile }),
  async run(cli, { file }) {
    const { home, terminal } = cli;
    const drivers = driversOf(home.settings());
    const state = await cli.readJournal({ file, quiet: true }, (source) => new Scan(source).finish());
    drivers.push(...(await otherDrivers(home, usedChains(state))));
    const lanes = await readLaneCounts(state, drivers);
    const tally = { checked: 0, pending: 0, adopted: 0, unseen: 0, beforeReset: 0 };
    let found = 0;
    const unchecked = new Set<string>();
    await cli.readJournal({ file }, (source) =>
      streamResult(terminal, 'discrepancies', async function* () {
        for await (const value of reconcile(source, lanes, tally)) {
          const { kind, chain, signer, requestId, nonce, transactionId, message } = value;
          if (kind === 'unchecked') unchecked.add(chain);
          else found++;
          const label = kind === 'unchecked' ? 'not checked' : kind;
          const atNonce = nonce !== undefined && `nonce ${nonce}`;
          const where = [label, chain, signer, requestId, atNonce, transactionId];
          yield { value, lines: [where.filter(Boolean).join('  '), `  ${message}`] };
        }
        const ok = found + unchecked.size === 0;
        return { value: { ok, ...tally }, lines: summaryOf(tally, found, unchecked) };
      }),
    );
    const unnamed = [...unchecked].filter((chain) => !drivers.some(({ info }) => info.id === chain));
    terminal.err(unnamed.flatMap((chain) => howToName(chain, home.places.configFile)));
    return found + unchecked.size === 0 ? EXIT.done : EXIT.failed;
  },
});
