import { isUtf8 } from 'node:buffer';
import { statSync } from 'node:fs';
import { basename } from 'node:path';
import * as z from 'zod';
import { invalidArgument } from '../../../core/errors.js';
import { isRecord } from '../../../core/json.js';
import { LIMITS } from '../../../core/limits.js';
import { shownLines } from '../../../core/text.js';
import { type Command, defineCommand, flagName } from '../../../tools/commands/command.js';
import { EXIT } from '../../../tools/commands/exit.js';
import { NO_IDEMPOTENCY_KEY } from '../../../tools/commands/wording.js';
import { invoke, type Tool } from '../../../tools/tool.js';
import { readBounded } from '../../../util/files.js';
import { ProfilesFlag } from '../context.js';
import { openGno } from '../host.js';
import { GNO_TOOLS } from '../tools/index.js';
import { KeyName } from '../tools/tool.js';

// These two have hand-written commands, as in gnomcp: `gno profile add` and `gno profile list`.
const HAND_WRITTEN = ['gno_profile_add', 'gno_profile_list'];

const UNDECIDED = ['simulated', 'approved', 'signed', 'broadcast', 'unknown'];

const Files = z.array(z.string()).min(1).describe('The path of a source file.');

const SigningKey = KeyName.describe(
  'Which agent key to use, by name. It is not --idempotency-key, and does not stop a repeat. Default: "default".',
);

/** A deploy is permanent, so invalid UTF-8 is refused. A decoder would silently replace the bad bytes. */
function readSource(path: string) {
  if (statSync(path).isDirectory()) {
    throw invalidArgument(
      `${path} is a folder, and --files takes one file.`,
      'Nothing was done. Repeat the flag for each, as in --files a.gno --files b.gno.',
    );
  }
  const bytes = readBounded(path, {
    bytes: LIMITS.messageBytes,
    tooLong: () => invalidArgument(`${path} is larger than ${LIMITS.messageBytes} bytes.`),
  });
  if (!isUtf8(bytes) || bytes.includes(0))
    throw invalidArgument(`${path} is not UTF-8 text.`, 'Nothing was done. Save it as UTF-8.');
  return { name: basename(path), body: new TextDecoder().decode(bytes) };
}

function exampleOf(path: string, { input }: Tool): string {
  const required = Object.keys(input.shape).filter((name) => !input.shape[name].isOptional());
  return ['waybill', path, ...required.map((name) => `--${flagName(name)} <${flagName(name)}>`)].join(' ');
}

function commandOf(tool: Tool): Command {
  const path = tool.name.replaceAll('_', ' ');
  const { shape } = tool.input;
  const takesFiles = 'files' in shape;
  const isWrite = 'idempotency_key' in shape;
  return defineCommand({
    path,
    summary: tool.description.split(/(?<=\.) /)[0] ?? '',
    example: exampleOf(path, tool),
    input: z.strictObject({
      ...shape,
      ...(isWrite && 'key' in shape && { key: SigningKey }),
      ...(takesFiles && { files: Files }),
      config: ProfilesFlag,
    }),
    async run(cli, { config, ...given }) {
      const input = takesFiles ? { ...given, files: Files.parse(given.files).map(readSource) } : given;
      const session = await openGno(cli, tool.annotations.readOnlyHint ? 'read' : 'adopt', { config });
      const deferred: (() => Promise<void>)[] = [];
      const afterReply = (work: () => Promise<void>) => deferred.push(work);
      const afterwards = async () => void (await Promise.all(deferred.map((work) => work())));
      const context = { ...session, signal: cli.interrupted, afterReply };
      const value = await invoke(tool, context, input).catch(async (error: unknown) => {
        await afterwards();
        throw error;
      });
      const { text = JSON.stringify(value, null, 2), resource, notice } = tool.present?.(value) ?? {};
      const { terminal } = cli;
      if (notice && !terminal.json) terminal.err(notice.split('\n'));
      if (isWrite && !('idempotency_key' in given) && !('simulate' in given))
        terminal.err([NO_IDEMPOTENCY_KEY]);
      // Source that is saved to a file must be the chain's exact bytes.
      if (resource && !terminal.json && !terminal.process.stdout.isTTY)
        return terminal.raw(text).then(() => EXIT.done);
      const undecided =
        isRecord(value) && value.request_id !== undefined && UNDECIDED.includes(String(value.state));
      const undecidedExit = cli.interrupted.aborted ? EXIT.interrupted : EXIT.unknown;
      return { value, lines: shownLines(text), exit: undecided ? undecidedExit : EXIT.done, afterwards };
    },
  });
}

/** Every gno tool as a command, made from its declaration. */
export const gnoToolCommands = GNO_TOOLS.filter(({ name }) => !HAND_WRITTEN.includes(name)).map(commandOf);
