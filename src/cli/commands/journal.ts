import * as z from 'zod';
import { verifyJournal } from '../../engine/index.js';
import { unfinishedLine, verifyHome } from '../../queries/inspection.js';
import { defineCommand, JournalFile } from '../../tools/commands/command.js';
import { fields } from '../../tools/commands/render.js';

const Hex32 = z
  .string()
  .trim()
  .toLowerCase()
  .regex(/^[0-9a-f]{64}$/, 'must be 64 hex digits');

export const journalCommands = [
  defineCommand({
    path: 'journal head',
    summary: "Print the journal's public key, length and last hash, to keep where its writer cannot reach.",
    example: 'waybill journal head --json >> heads.log',
    input: z.strictObject({ file: JournalFile }),
    async run(cli, { file }) {
      const { publicKey, length, hash } = await cli.readJournal({ file }, (source) =>
        verifyJournal(source, {}),
      );
      return {
        value: { publicKey, length, hash },
        lines: fields([
          ['public key', publicKey],
          ['length', length],
          ['last hash', hash],
        ]),
      };
    },
  }),

  defineCommand({
    path: 'journal verify',
    summary:
      "Check the journal's hashes, signature, transitions and approvals. Damage to the home's own stops all signing.",
    example: 'waybill journal verify --file journal.jsonl --key <public-key> --head <hash>',
    input: z.strictObject({
      file: JournalFile,
      key: Hex32.optional().describe('The public key that it must have, from `waybill journal head`.'),
      head: Hex32.optional().describe(
        'The hash of a line that it must have. This exposes a journal that was cut short.',
      ),
    }),
    async run({ home, terminal }, { file, key, head }) {
      const value = await verifyHome(home, { publicKey: key, head }, { file, progress: terminal.progress });
      terminal.err([
        file === undefined &&
          value.unfinishedTailBytes > 0 &&
          unfinishedLine('The journal', value.unfinishedTailBytes),
        file !== undefined &&
          key === undefined &&
          'With no --key, this shows only that whoever holds the key below wrote it.',
      ]);
      const lines = fields([
        ['public key', value.publicKey],
        ['lines', value.length],
        ['last hash', value.hash],
        ['expected head', value.expectedHeadLine !== undefined && `is line ${value.expectedHeadLine}`],
        ['requests', value.requests],
        ['transactions signed', value.transactions],
        ['operator approvals', value.operatorApprovals],
        ...value.swapRouters.map((router) => ['trusted swap router', router] as const),
        ...Object.entries(value.operators).map(([name, publicKey]) => [`${name}'s key`, publicKey] as const),
      ]);
      return { value, lines: ['The journal is sound.', ...lines] };
    },
  }),
];
