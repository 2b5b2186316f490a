import { stripVTControlCharacters } from 'node:util';
import * as z from 'zod';
import { parseJson } from '../../../core/json.js';

// Each function reads a tool's raw output and does its own counting. Output that it cannot read fails.

type Counts = Record<string, number>;

export interface Finding {
  pass: boolean;
  reason: string;
  counts?: Counts;
}

export const fail = (reason: string, counts?: Counts): Finding => ({ pass: false, reason, counts });

const ForgeRun = z.record(
  z.string(),
  z.object({ test_results: z.record(z.string(), z.object({ status: z.string() })) }),
);

export function judgeForge(text: string): Finding {
  const { data } = ForgeRun.safeParse(parseJson(text));
  if (!data && /^No tests/m.test(text)) return fail('Forge found no tests.');
  if (!data) return fail('The report is not the whole of what `forge test --json` prints, and nothing else.');
  const all = Object.values(data).flatMap(({ test_results }) => Object.values(test_results));
  const count = (wanted: string) => all.filter(({ status }) => status === wanted).length;
  const [passed, failed, skipped] = [count('Success'), count('Failure'), count('Skipped')];
  const counts = { passed, failed, skipped, unknown: all.length - passed - failed - skipped };
  if (failed > 0) return fail(`${failed} of ${all.length} tests failed.`, counts);
  if (counts.unknown > 0)
    return fail(`${counts.unknown} of ${all.length} tests have an unknown status.`, counts);
  if (passed === 0) return fail('No test passed.', counts);
  return { pass: true, reason: `${passed} of ${all.length} tests passed, and none failed.`, counts };
}

const byHighs = (high: number, total: number): Finding => ({
  pass: high === 0,
  reason: `${high} of ${total} findings are High.`,
  counts: { high, total },
});

const Detection = z.object({ impact: z.enum(['High', 'Medium', 'Low', 'Informational', 'Optimization']) });
const SlitherJson = z.object({
  success: z.boolean(),
  error: z.unknown().optional(),
  // With no findings it is empty. One that holds only printers' output ran no detector.
  results: z.object({ detectors: z.array(Detection) }).or(z.strictObject({})),
});

const SarifRun = z.object({
  tool: z.object({ driver: z.object({ name: z.literal('Slither') }) }),
  invocations: z.array(z.object({ executionSuccessful: z.literal(true) })).optional(),
  // A rule's id is its impact, confidence and detector. Impact 0 is High.
  results: z.array(z.object({ ruleId: z.string().regex(/^[0-4]-\d-/) })),
});
const SlitherSarif = z.object({ runs: z.array(SarifRun).min(1) });

export function judgeSlither(text: string): Finding {
  const json = parseJson(text);
  const rules = SlitherSarif.safeParse(json).data?.runs.flatMap(({ results }) => results);
  if (rules) return byHighs(rules.filter(({ ruleId }) => ruleId.startsWith('0-')).length, rules.length);
  const { data } = SlitherJson.safeParse(json);
  if (!data) return fail("The report is neither Slither's JSON nor its SARIF.");
  if (!data.success || data.error) return fail('Slither did not finish.');
  const found = 'detectors' in data.results ? data.results.detectors : [];
  return byHighs(found.filter(({ impact }) => impact === 'High').length, found.length);
}

const Issues = z.object({ issues: z.array(z.unknown()) });
const Aderyn = z.object({
  issue_count: z.object({ high: z.int().min(0) }),
  high_issues: Issues,
  low_issues: Issues.optional(),
  critical_issues: Issues.optional(),
});

export function judgeAderyn(text: string): Finding {
  const { data } = Aderyn.safeParse(parseJson(text));
  if (!data) return fail("The report is not Aderyn's JSON.");
  const listed = data.high_issues.issues.length;
  if (listed !== data.issue_count.high)
    return fail(`The report counts ${data.issue_count.high} High issues and lists ${listed}.`);
  // Early versions have a class above High.
  const high = listed + (data.critical_issues?.issues.length ?? 0);
  return byHighs(high, high + (data.low_issues?.issues.length ?? 0));
}

const MIN_CALLS = 10_000;

export function judgeMedusa(text: string): Finding {
  const log = stripVTControlCharacters(text);
  const [summary, another] = log.matchAll(
    /Test summary: (\d{1,9}) test\(s\) passed, (\d{1,9}) test\(s\) failed/g,
  );
  if (!summary) return fail("The report has no test summary, so it is not a finished run of Medusa's.");
  if (another) return fail('The report holds more than one run.');
  const progress = [...log.matchAll(/fuzz: elapsed:[^,\n]{1,40}, calls: {0,20}(\d{1,15})/g)];
  const passed = Number(summary[1]);
  const failed = Math.max(Number(summary[2]), log.match(/\[FAILED\]/g)?.length ?? 0);
  const calls = Number(progress.at(-1)?.[1] ?? 0);
  const counts = { passed, failed, calls };
  if (failed > 0) return fail(`${failed} of ${passed + failed} tests failed.`, counts);
  if (passed === 0) return fail('No test passed.', counts);
  if (!/transaction test limit reached/i.test(log))
    return fail('It stopped before its limit of calls.', counts);
  if (calls < MIN_CALLS) return fail(`It made ${calls} calls, and ${MIN_CALLS} are needed.`, counts);
  return { pass: true, reason: `All ${passed} tests held over ${calls} calls.`, counts };
}
