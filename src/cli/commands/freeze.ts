import { existsSync } from 'node:fs';
import * as z from 'zod';
import { Memo } from '../../core/fields.js';
import { freeze, type Request, unfreeze } from '../../engine/index.js';
import { defineCommand, flag, OperatorName } from '../../tools/commands/command.js';

const isInFlight = ({ nonce, inclusion }: Request) => nonce !== undefined && !inclusion;

const isUsable = ({ signature, state }: Request) => signature !== undefined && state === 'signed';

export const freezeCommands = [
  defineCommand({
    path: 'freeze',
    summary: 'Stop all new signing, in every process. What is signed stays watched, and can be cancelled.',
    example: 'waybill freeze --reason "the agent is looping"',
    input: z.strictObject({
      reason: Memo.optional().describe('Kept in the journal.'),
      lost: flag(
        'The journal has lost lines: freeze as after a restore, which also revokes the connect tokens.',
      ),
    }),
    async run(cli, { reason, lost }) {
      // In a shell that lacks the server's variables, freezing a new default home would look like success.
      const { home, env } = cli;
      if (!env.WAYBILL_HOME && !existsSync(home.places.configFile)) await home.assertJournal();
      // This must work even when an agent has broken config.toml.
      const { engine, actor } = await cli.open('ignore');
      await freeze(engine, actor, reason, { lost });
      const { signed, messages, unguarded } = await engine.read((state) => ({
        signed: state
          .openRequests()
          .filter(isInFlight)
          .map(({ id }) => id),
        messages: state
          .openRequests()
          .filter(isUsable)
          .map(({ id }) => id),
        unguarded: state.operators.size === 0,
      }));
      cli.terminal.err([
        unguarded &&
          'This home has no operator, so anyone with the master key can unfreeze it. See `waybill operator init`.',
      ]);
      return {
        value: { frozen: true, signedRequests: [...signed, ...messages] },
        lines: [
          `Frozen. Nothing new is signed in ${home.journalName}.`,
          signed.length > 0 && 'These are already signed, and can still be mined unless they are cancelled:',
          ...signed,
          messages.length > 0 &&
            'These are signed messages, which their holders can use until they expire. They cannot be cancelled:',
          ...messages,
        ],
      };
    },
  }),

  defineCommand({
    path: 'unfreeze',
    summary: 'Let signing resume. A home that was restored or repaired must first agree with its chains.',
    example: 'waybill unfreeze',
    input: z.strictObject({ force: flag('Skip the check against the chains.'), operator: OperatorName }),
    async run(cli, input) {
      const session = await cli.open('read');
      const unlock = () => cli.operatorIfAny(session, input.operator);
      const wasFrozen = await unfreeze(session.engine, session.actor, unlock, input);
      return { value: { frozen: false }, lines: [wasFrozen ? 'Unfrozen.' : 'The home was not frozen.'] };
    },
  }),
];
