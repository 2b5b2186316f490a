import * as z from 'zod';
import { examineHome } from '../../app/maintenance/doctor/examine.js';
import { defineCommand } from '../../tools/commands/command.js';
import { EXIT } from '../../tools/commands/exit.js';
import { table } from '../../tools/commands/render.js';

export const doctor = defineCommand({
  path: 'doctor',
  summary:
    'Check the settings, master key, file modes, lock, journal, clock, each node and stuck requests, and say how to fix each.',
  example: 'waybill doctor',
  input: z.strictObject({}),
  async run({ home, actor, terminal }) {
    const findings = await examineHome(home, { actor, progress: terminal.progress });
    const ok = findings.every(({ status }) => status !== 'failed');
    const rows = findings.flatMap(({ status, check, message, hint }) => [
      [status, check, message],
      ...(hint ? [['', '', `Fix: ${hint}`]] : []),
    ]);
    return { value: { ok, findings }, lines: table(rows), exit: ok ? EXIT.done : EXIT.failed };
  },
});
