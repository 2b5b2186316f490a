import * as z from 'zod';
import { nodeIn } from '../../../chains/evm/view.js';
import { signerOn } from '../../../core/account.js';
import { failuresOf, type GateRecord, isReady } from '../../../core/gate.js';
import { recordGate } from '../../../engine/index.js';
import { AccountAndChain } from '../../../tools/commands/choose.js';
import { defineCommand, OperatorName } from '../../../tools/commands/command.js';
import { EXIT } from '../../../tools/commands/exit.js';
import { fields, table } from '../../../tools/commands/render.js';
import { chainFor } from '../../../tools/implied.js';
import type { Session } from '../../../tools/session.js';
import { CheckId, DEFAULT_CHECKS } from '../gate/checks.js';
import { readerOf } from '../tools/context.js';
import { Address, Wei } from '../tools/fields.js';

// Nobody has its key. It deploys on a fork for a home that has no account yet.
const NOBODY = `0x${'d1'.repeat(20)}`;

const reportFlag = (what: string) => z.string().optional().describe(`A file that holds ${what}.`);

/** Judges a record by the checks that are required now, which may be more than when it was made. */
function recordView<Record extends GateRecord>(record: Record, required: readonly string[] | undefined) {
  const failures = failuresOf(record, required);
  const missing = failures.filter(({ id }) => !record.items.some((item) => item.id === id));
  return {
    verdict: failures.length === 0 ? 'READY' : 'NOT_READY',
    ...record,
    items: [...record.items, ...missing.map((each) => ({ ...each, pass: false, evidence: { counts: {} } }))],
    failing: failures.map(({ id }) => id),
  };
}

const recordLines = ({ initcodeHash, chain, compiler, items }: GateRecord) => [
  ...fields([
    ['init code', initcodeHash],
    ['chain', chain],
    ['compiler', compiler],
  ]),
  ...table(items.map(({ id, pass, reason }) => [pass ? 'pass' : 'FAIL', id, reason])),
];

async function nodeOf(session: Session, chain: string) {
  const { genesis } = await readerOf(session, chain);
  return session.engine.driver(chain).observe({ genesis }, async (view) => nodeIn(view));
}

const firstSigner = ({ engine }: Session, chain: string) =>
  engine.read(({ accounts }) =>
    [...accounts.values()].map((account) => signerOn(account, engine.driver(chain).info)).find(Boolean),
  );

export const gateCommands = [
  defineCommand({
    path: 'gate check',
    summary:
      "Judge a contract's code from its checks' raw reports and a dry run, and record whether it may be deployed.",
    example: 'waybill gate check out/Counter.sol/Counter.json --forge-tests tests.json',
    input: z.strictObject({
      code: z
        .string()
        .min(1)
        .describe("Forge's artifact, a file of hex, or the creation code itself with its 0x."),
      constructorArgs: z
        .string()
        .optional()
        .describe('ABI-encoded, in hex. They are part of what is judged.'),
      forgeTests: reportFlag('the output of `forge test --json`'),
      slither: reportFlag("Slither's JSON or SARIF"),
      aderyn: reportFlag("Aderyn's JSON"),
      medusa: reportFlag('the output of `medusa fuzz`'),
      forkDryRun: reportFlag(
        '`{ "transaction", "receipt" }` of a dry run of your own, in place of the one made here',
      ),
      from: Address.optional().describe("Who deploys in the dry run. By default the home's first account."),
      valueWei: Wei.default('0').describe('What the dry run sends to the constructor.'),
      chain: AccountAndChain.chain,
      operator: OperatorName,
    }),
    positional: ['code'],
    async run(cli, input) {
      const { judgeReport, readInitcode, readReport } = await import('../gate/evidence.js');
      const { initcode, ...code } = await readInitcode(input.code, input.constructorArgs);
      const session = await cli.open('read');
      const { engine, actor } = session;
      const required = [...(engine.parts.requiredChecks ?? DEFAULT_CHECKS)];
      const chain = input.chain ?? (await chainFor(session));
      const node = await nodeOf(session, chain);

      const { forgeTests: forge_tests, slither, aderyn, medusa, forkDryRun: fork_dry_run } = input;
      const paths = { forge_tests, slither, aderyn, medusa, fork_dry_run };
      async function reportOf(id: CheckId) {
        const path = paths[id];
        if (path !== undefined) return readReport(path);
        if (id !== 'fork_dry_run' || !required.includes(id)) return undefined;
        const from = input.from ?? (await firstSigner(session, chain)) ?? NOBODY;
        const { dryRun } = await import('../gate/fork.js');
        return dryRun(node, { from, initcode, valueWei: BigInt(input.valueWei) }, cli.home.report);
      }
      const record: GateRecord = { chain, genesis: node.genesis, ...code, required, items: [] };
      for (const id of CheckId.options) {
        const given = await reportOf(id);
        if (given) record.items.push(judgeReport(id, given, { chain, initcode }));
      }

      const view = recordView(record, required);
      // The operator sees the verdict before they are asked to sign it.
      const asks = isReady(record) && (await engine.read(({ operators }) => operators.size > 0));
      const isShown = asks && cli.terminal.isInteractive;
      if (isShown) cli.terminal.err(recordLines(view));
      const operator = asks ? await cli.unlockOperator(session, input.operator) : undefined;
      const endedRequests = await recordGate(engine, actor, record, operator);
      return {
        value: { ...view, endedRequests },
        lines: [
          ...(isShown ? [] : recordLines(view)),
          view.verdict,
          ...endedRequests.map((id) => `Request ${id} was waiting to deploy it, and has been ended.`),
        ],
        exit: isReady(record) ? EXIT.done : EXIT.policy,
      };
    },
  }),

  defineCommand({
    path: 'gate list',
    summary: 'List the latest verdict on each code that was checked.',
    example: 'waybill gate list',
    input: z.strictObject({}),
    async run(cli) {
      const { engine } = await cli.open('read');
      const records = await engine.read(({ gate }) =>
        [...gate.values()]
          .toSorted((one, other) => other.evaluatedAtMs - one.evaluatedAtMs)
          .map((record) => recordView(record, engine.parts.requiredChecks)),
      );
      const rows = records.map(({ verdict, initcodeHash, chain, evaluatedAtMs, failing }) => [
        verdict,
        initcodeHash,
        chain,
        new Date(evaluatedAtMs).toISOString(),
        failing.join(', '),
      ]);
      const head = ['VERDICT', 'INIT CODE', 'CHAIN', 'CHECKED', 'FAILING'];
      return {
        value: { records },
        lines: rows.length > 0 ? table([head, ...rows]) : ['No code has been checked.'],
      };
    },
  }),
];
