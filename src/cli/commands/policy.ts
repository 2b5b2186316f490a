import * as z from 'zod';
import { REGISTRY, settingsFrom } from '../../app/product.js';
import { driversOf } from '../../app/session.js';
import { storedTraitsOf } from '../../chains/stored-rules.js';
import type { Home } from '../../config/home.js';
import { invalidConfig } from '../../config/invalid.js';
import { statedPolicy } from '../../config/policy.js';
import type { ConfigFile } from '../../config/schema.js';
import type { Settings } from '../../config/settings.js';
import { counted } from '../../core/text.js';
import {
  applyPolicy,
  assertNamesKnown,
  assertReachable,
  pinTokens,
  replayUnderPolicy,
  wholePolicy,
} from '../../engine/index.js';
import { loosenings } from '../../policy/compare.js';
import type { Policy } from '../../policy/policy.js';
import { policyView } from '../../queries/limits-view.js';
import { defineCommand, OperatorName } from '../../tools/commands/command.js';
import { EXIT } from '../../tools/commands/exit.js';
import { policyLines } from '../render-policy.js';
import { streamResult } from '../stream.js';

/** Reads tokens' decimals from the nodes again, so that applying a policy can correct those stored earlier. */
async function pinned(settings: Settings): Promise<Policy> {
  const drivers = driversOf(settings);
  try {
    return wholePolicy(REGISTRY, await pinTokens(settings.policy, drivers));
  } finally {
    for (const driver of drivers) driver.close();
  }
}

/** A file that has only a policy takes its tokens' names from the home, whose nodes give their decimals. */
function settingsToTry(file: ConfigFile, home: Home): Settings {
  const hasTokens =
    file.policy?.dollars ||
    Object.values(file.policy?.chains ?? {}).some(({ assets = {} }) =>
      Object.keys(assets).some((key) => key !== 'native'),
    );
  if (!hasTokens) return { ...settingsFrom({}, {}), policy: statedPolicy(file, {}) };
  const own = Object.entries(home.config()?.chains ?? {});
  const chains = Object.fromEntries(own.map(([chain, { tokens }]) => [chain, { tokens }]));
  return { ...home.settings(), policy: statedPolicy({ chains, ...file }, {}) };
}

export const policyCommands = [
  defineCommand({
    path: 'policy show',
    summary: 'Show the policy in force, as the journal has it.',
    example: 'waybill policy show',
    input: z.strictObject({}),
    async run(cli) {
      const { engine } = await cli.open('ignore');
      const [policy, applied] = await engine.read((state) => [state.policy, state.appliedPolicy] as const);
      const heading = applied
        ? `In force since ${applied.time} (line ${applied.seq}):`
        : 'No policy has been applied yet.';
      return {
        value: { ...policyView(policy), appliedAt: applied?.time, line: applied?.seq },
        lines: [heading, ...policyLines(policy)],
      };
    },
  }),

  defineCommand({
    path: 'policy apply',
    summary:
      'Journal the configured policy, so that it binds every process. Whatever it leaves out is lifted.',
    example: 'waybill policy apply',
    input: z.strictObject({ operator: OperatorName }),
    async run(cli, input) {
      const policy = await pinned(cli.home.settings());
      const session = await cli.open('ignore');
      await session.engine.read((state) => {
        assertNamesKnown(state, policy);
        assertReachable(policy, state.operators.size);
      });
      const loosened = await session.engine.read((state) => loosenings(state.policy, policy, storedTraitsOf));
      // An agent may have edited the file, so the operator sees what they sign.
      if (loosened.length > 0)
        cli.terminal.err([
          ...policyLines(policy),
          'This loosens the policy in force:',
          ...loosened.map((each) => `  ${each}`),
        ]);
      const operator = loosened.length > 0 ? await cli.operatorIfAny(session, input.operator) : undefined;
      const changed = await applyPolicy(session.engine, session.actor, policy, operator);
      return {
        value: { ...policyView(policy), changed, loosened },
        lines: [changed ? 'Applied:' : 'Already in force:', ...policyLines(policy)],
      };
    },
  }),

  defineCommand({
    path: 'policy check',
    summary:
      "Try a policy on the journal's history, and list what it would have decided otherwise. It changes nothing.",
    example: 'waybill policy check --file proposed.toml',
    input: z.strictObject({
      file: z
        .string()
        .optional()
        .describe('A file in the format of config.toml, in place of the configured policy.'),
    }),
    async run(cli, { file }) {
      const { home, terminal } = cli;
      const proposed = file === undefined ? undefined : home.config(file);
      if (file !== undefined && !proposed)
        throw invalidConfig(`There is no file at ${file}.`, 'Check the path.');
      const policy = await pinned(proposed ? settingsToTry(proposed, home) : home.settings());
      const tally = { requests: 0, changed: 0 };
      await cli.readJournal({}, (source) =>
        streamResult(terminal, 'differences', async function* () {
          for await (const { request, was, would } of replayUnderPolicy(source, policy)) {
            tally.requests++;
            if (was.decision === would.decision) continue;
            tally.changed++;
            const { simulatedAt: createdAt, chain, operation, idempotencyKey, summary } = request.intent;
            const value = { requestId: request.id, createdAt, chain, operation, idempotencyKey, was, would };
            const change = `${was.decision} -> ${would.decision} (${would.rule})`;
            yield { value, lines: [`${request.id}  ${createdAt}  ${change}`, `  ${summary}`] };
          }
          const requests = counted(tally.requests, 'request');
          return {
            value: tally,
            lines: [`It would have decided ${tally.changed} of ${requests} otherwise.`],
          };
        }),
      );
      return EXIT.done;
    },
  }),
];
