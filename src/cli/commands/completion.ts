import * as z from 'zod';
import { type Command, defineCommand } from '../../tools/commands/command.js';
import { completionScript, SHELLS } from '../completion.js';

export const completion = (loadCommands: () => Promise<Command[]>) =>
  defineCommand({
    path: 'completion',
    summary: 'Print a script with which a shell completes commands and flags.',
    example: 'source <(waybill completion bash)',
    input: z.strictObject({ shell: z.enum(SHELLS) }),
    positional: ['shell'],
    async run(_cli, { shell }) {
      const script = completionScript(shell, await loadCommands());
      return { value: { script }, lines: script.split('\n') };
    },
  });
