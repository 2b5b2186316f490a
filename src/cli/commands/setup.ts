import { resolve } from 'node:path';
import * as z from 'zod';
import { newHome } from '../../app/product.js';
import { DEFAULT_TOOLSETS, loadToolsets } from '../../app/toolsets.js';
import { isDevelopment } from '../../chains/traits.js';
import type { Env } from '../../config/invalid.js';
import type { Settings } from '../../config/settings.js';
import { WaybillError } from '../../core/errors.js';
import { policyAtStart } from '../../engine/index.js';
import { isChainOn, noPolicyOn, OPEN_POLICY, type Policy } from '../../policy/policy.js';
import type { Cli } from '../../tools/commands/cli.js';
import { defineCommand, flag } from '../../tools/commands/command.js';
import { CLIENTS, type Client, type ClientName } from '../setup/clients.js';
import { variablesFor } from '../setup/variables.js';
import { toolsetNames, toolsFlag } from './serve.js';

/** Checks the settings now, since a client hides why its server stopped, and an invalid value may be a misplaced secret. */
async function assertStarts(cli: Cli, carried: Env, toolsets: readonly string[]): Promise<void> {
  const { home } = cli;
  const { policy } = home.settings();
  const server = newHome(carried, home.report, home.places);
  try {
    server.settings();
  } catch (error) {
    if (!(error instanceof WaybillError)) throw error;
    throw new WaybillError(error.code, {
      message: `The server would not start without the variables that may hold secrets. ${error.message}`,
      hint: `Move their URLs to ${home.places.configFile}.`,
    });
  }
  for (const { prepare } of await loadToolsets(toolsets)) prepare?.(server);
  if (!carried.CRYPTO_MCP_TRANSFER_POLICY || !(await home.use((storage) => storage.hasJournal()))) return;
  // With options, only the chains of config.toml are reached.
  const { engine } = await cli.open('read', {});
  await engine.read((state) => policyAtStart(state, policy, engine.clock.now()));
}

/** A warning for each real chain on which nothing limits an agent. */
export const unlimitedChains = (
  { chains }: Settings,
  policy: Pick<Policy, 'restricted' | 'chains'>,
): string[] =>
  chains
    .map(({ chainId }) => `eip155:${chainId}`)
    .filter((chain) => !isDevelopment(chain) && !policy.chains[chain] && isChainOn(policy, chain))
    .map(noPolicyOn);

/** The rules that the server will run under: those of the settings, or else those already in force. */
async function rulesOf({ app, home, actor }: Cli) {
  const { rules } = home.settings().policy;
  if (rules || !(await home.use((storage) => storage.hasJournal()))) return rules ?? OPEN_POLICY;
  const session = await app.openSession(home, actor, 'ignore');
  return session.engine.read(({ policy }) => policy).finally(session.close);
}

export const setup = defineCommand({
  path: 'setup',
  summary: "Print an MCP client's configuration for this home, or merge it into the client's file.",
  example: 'waybill setup claude-code --write',
  input: z.strictObject({
    client: z.enum(Object.keys(CLIENTS) as ClientName[]),
    tools: toolsFlag(DEFAULT_TOOLSETS),
    name: z
      .string()
      .regex(/^[a-z][\w-]{0,63}$/i, 'must be a letter, then up to 63 letters, digits, - or _')
      .default('waybill')
      .describe("The server's name in the client."),
    write: flag("Merge it into the client's file, keeping other entries and comments."),
    force: flag('With --write: change an entry of that name that is already there.'),
  }),
  positional: ['client'],
  async run(cli, { client: clientName, tools, name, write, force }) {
    const { env, home, terminal } = cli;
    const [{ FORMATS }, { register }] = await Promise.all([
      import('../setup/formats.js'),
      import('../setup/merge.js'),
    ]);
    const client: Client = CLIENTS[clientName];
    const { carried, omitted } = variablesFor(env, home.places);
    await assertStarts(cli, carried, toolsetNames(tools));
    const file = resolve(client.file(env));
    // A client that is started from a desktop lacks the shell's PATH, so both paths are absolute.
    const args = [resolve(process.argv[1] ?? ''), 'mcp', '--tools', tools];
    const entry = client.entry({ command: process.execPath, args, env: carried });
    const config = { [client.table]: { [name]: entry } };
    const result = write ? register(client, { file, name, entry, force }) : 'printed';
    const warnings = unlimitedChains(home.settings(), await rulesOf(cli));
    terminal.err([
      ...warnings,
      !write && `This belongs in ${file}. With --write it is merged in.`,
      omitted.length > 0 &&
        `Left out, since they may hold secrets: ${omitted.join(', ')}. The server will not have them. Put the URLs of nodes and services in ${home.places.configFile}, and the master key in a file that WAYBILL_MASTER_KEY_FILE names.`,
      omitted.includes('WAYBILL_DATABASE_URL') &&
        "Add WAYBILL_DATABASE_URL to the entry yourself: without it the server does not use the database's journal.",
    ]);
    const messages = {
      printed: FORMATS[client.format].print(config).trimEnd().split('\n'),
      added: [`Added ${name} to ${file}. Restart the client.`],
      updated: [`Updated ${name} in ${file}. Restart the client.`],
      unchanged: [`${file} already has this entry.`],
    };
    return { value: { file, result, config, omitted, warnings }, lines: messages[result] };
  },
});
