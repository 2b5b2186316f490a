import * as z from 'zod';
import { counted } from '../../core/text.js';
import { adoptDrift, closeGap, confirmReset, inspectLane } from '../../engine/lanes/sync.js';
import { Id } from '../../operations/fields.js';
import { AccountAndChain, chooseLane } from '../choose.js';
import { defineCommand, flag, OperatorName } from '../command.js';
import { EXIT } from '../exit.js';
import { fields } from '../render.js';

export const accountSync = defineCommand({
  path: 'account sync',
  summary:
    'Show nonces that the journal cannot explain, adopt them, and retire the keys of unsigned requests.',
  example: 'waybill account sync <account-id> --chain eip155:1',
  input: z.strictObject({
    accountId: Id.optional().describe('Needed only when there are several.'),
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
    const { accountId, chain } = await chooseLane(engine, { account: input.accountId, chain: input.chain });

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
    if (!drifted || input.dryRun)
      return { value: { ...value, adopted: false, retiredRequests: [] }, lines: shown };

    cli.terminal.err([
      ...shown,
      'Check what those transactions paid: their idempotency keys are not in this journal.',
    ]);
    if (!(await cli.agrees(input, 'Adopt these nonces?'))) return EXIT.failed;
    const retiredRequests = await adoptDrift(
      engine,
      actor,
      drift,
      await cli.operatorIfAny(session, input.operator),
    );
    return {
      value: { ...value, adopted: true, retiredRequests },
      lines: [
        `Adopted. The keys of this lane's unsigned requests are retired, and ${counted(retiredRequests.length, 'open one')} ended.`,
        ...retiredRequests,
      ],
    };
  },
});
