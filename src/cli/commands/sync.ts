import * as z from 'zod';
import { formatRanges, joined, sizeOf } from '../../core/ranges.js';
import {
  adoptDrift,
  closeGap,
  confirmReset,
  describeOutside,
  inspectLane,
  readUnknown,
} from '../../engine/index.js';
import { AccountAndChain, chooseLane } from '../../tools/commands/choose.js';
import { defineCommand, flag, OperatorName } from '../../tools/commands/command.js';
import { EXIT } from '../../tools/commands/exit.js';
import { fields } from '../../tools/commands/render.js';

export const accountSync = defineCommand({
  path: 'account sync',
  summary:
    'Show the transactions that the journal cannot explain, record what they paid, and adopt their nonces.',
  example: 'waybill account sync <account-id> --chain eip155:1',
  input: z.strictObject({
    accountId: AccountAndChain.account,
    chain: AccountAndChain.chain,
    reset: flag('Confirm that the chain was reset: end its open requests, and begin a new lane.'),
    dryRun: flag('Show the drift, and adopt nothing.'),
    yes: flag('Do not ask.'),
    operator: OperatorName,
  }),
  positional: ['accountId'],
  async run(cli, input) {
    const session = await cli.open('read');
    const { engine, actor } = session;
    const { accountId, chain } = await chooseLane(session, { account: input.accountId, chain: input.chain });

    if (input.reset && !input.dryRun) {
      const question = `End every open request of this account on ${chain}? Do so only if that chain is gone for good.`;
      if (!(await cli.agrees(input, question))) return EXIT.failed;
      await confirmReset(engine, actor, accountId, chain, await cli.operatorIfAny(session, input.operator));
      return { value: { accountId, chain, reset: true }, lines: [`Began a new lane on ${chain}.`] };
    }

    const drift = await inspectLane(engine, accountId, chain);
    const { signer, journalCount, chainCount, drifted, gap } = drift;
    const shown = fields([
      ['address', signer],
      ['chain', chain],
      ['nonces in the journal', journalCount],
      ['nonces on chain', chainCount],
      ['unexplained', chainCount > journalCount ? `${journalCount} to ${chainCount - 1}` : 'none'],
    ]);
    const value = { accountId, chain, address: signer, journalCount, chainCount, drifted, gap };
    if (gap && !drifted && !input.dryRun) {
      cli.terminal.err([
        ...shown,
        `Nonce ${chainCount} was adopted from a transaction that the chain no longer shows.`,
      ]);
      if (!(await cli.agrees(input, 'Offer it to the next request?'))) return EXIT.failed;
      await closeGap(engine, actor, drift, await cli.operatorIfAny(session, input.operator));
      return { value: { ...value, vacated: true }, lines: [`The next request takes nonce ${chainCount}.`] };
    }
    const found = await readUnknown(engine, drift);
    const transactions = found.flatMap((some) => some.transactions).sort((a, b) => a.nonce - b.nonce);
    const unseen = joined(found.flatMap((some) => some.unseen));
    const read = { ...value, transactions, unseen: sizeOf(unseen), adopted: false, retiredRequests: [] };
    const lines = [
      ...shown,
      ...transactions.map(
        (each) =>
          `Nonce ${each.nonce}: ${each.hash}, in block ${each.block.number}. ${describeOutside(each)}`,
      ),
      unseen.length > 0 &&
        `The node cannot show what used nonce${sizeOf(unseen) === 1 ? '' : 's'} ${formatRanges(unseen)}, so no request can be checked against ${sizeOf(unseen) === 1 ? 'it' : 'them'}. Run this again through a node that keeps its history.`,
    ];
    if (input.dryRun) return { value: read, lines };
    if (!drifted) {
      if (transactions.length > 0) await adoptDrift(engine, actor, drift, found);
      return { value: read, lines };
    }
    cli.terminal.err(lines);
    if (!(await cli.agrees(input, 'Adopt these nonces?'))) return EXIT.failed;
    const operator = await cli.operatorIfAny(session, input.operator);
    const retiredRequests = await adoptDrift(engine, actor, drift, found, operator);
    return {
      value: { ...read, adopted: true, retiredRequests },
      lines: [
        'Adopted. A request for the same payment as one of these now waits for `waybill requests resolve`.',
        retiredRequests.length > 0 &&
          'These may have been paid by a transaction that could not be read, so their keys are retired:',
        ...retiredRequests,
      ],
    };
  },
});
