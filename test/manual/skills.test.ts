import { readdirSync } from 'node:fs';
import { basename, dirname, relative } from 'node:path';
import { expect, test } from 'vitest';
import { GNO_VERSION } from '../../scripts/go-programs.js';
import { STATES } from '../../src/machines/states.js';
import { blocksOf, callsOf, read, rowsOf, SKILL_FILES, SKILL_PAGES, spansOf } from '../support/skills.js';
import { ALL_TOOLS, isErrorCode } from '../support/tools.js';
import { approvalOf, startWorld } from '../support/world.js';

const toolsNamed = (name) => ALL_TOOLS.filter((tool) => tool.name === name);
const firstColumn = (text, heading) => rowsOf(text, heading).flatMap(([cell]) => spansOf(cell));

const EXAMPLES = SKILL_FILES.filter((path) => path.endsWith('.gno')).map(read);
const ARGUMENTS = ALL_TOOLS.flatMap(({ input }) => Object.keys(input.shape));

// Results have no schema, so their fields are looked for in the code that builds them.
const RESULT_FIELDS = [
  'src/queries',
  'src/tools',
  'src/features/wallet/tools',
  'src/features/gno/tools',
  'src/features/fetch',
]
  .flatMap((folder) => readdirSync(folder).map((name) => `${folder}/${name}`))
  .filter((path) => path.endsWith('.ts'))
  .flatMap((path) => read(path).match(/\w+(?=:\s)/g) ?? []);
const OTHER_NAMES = new Set([...ARGUMENTS, ...RESULT_FIELDS, 'network_fee']);

const COMPOUND_NAME = /^[a-z]+(_[a-z]+|[A-Z][a-z]+)+$/;

/** Whether a span of code is true of the product. Gno's own functions are capitalised or one word. */
function isDeclared(span) {
  const [, name = span, list] = /^(\w+)\((.*)\)$/s.exec(span) ?? [];
  if (!COMPOUND_NAME.test(name)) return true;
  if (list === undefined) return toolsNamed(name).length > 0 || isErrorCode(name) || OTHER_NAMES.has(name);
  return toolsNamed(name).some(({ input }) => list.split(/,\s+/).every((each) => each in input.shape));
}

const isValidCall = (call) =>
  toolsNamed(call.tool).some(({ input }) => input.safeParse(call.arguments).success);

const driftIn = (text) => [
  ...spansOf(text).filter((span) => !isDeclared(span)),
  ...firstColumn(text, 'Code').filter((code) => !isErrorCode(code)),
  ...callsOf(text).filter((call) => !isValidCall(call)),
  ...blocksOf(text, 'go').filter((block) => !EXAMPLES.some((example) => example.includes(block))),
];

test.each(SKILL_PAGES)('%s names only tools, arguments, codes and example code that exist', (page) => {
  expect(driftIn(read(page))).toEqual([]);
});

test.each([
  '`gno_deploy`',
  '`gno_deploy(path)`',
  '`gno_read(path, realm)`',
  '`get_balance(account)`',
  '`out_of_luck`',
  '`idempotencyToken`',
  '| Code | Do |\n| --- | --- |\n| `thawed` | Wait. |',
  '```json\n{ "tool": "gno_call", "arguments": { "realm": "gno.land/r/a/bb", "func": "F", "args": [1] } }\n```',
  '```go\nfunc NeverDeployed() {}\n```',
])('a page that said %j would be caught', (text) => {
  expect(driftIn(text)).toHaveLength(1);
});

test.each(readdirSync('skills').filter((name) => !name.startsWith('.')))(
  '%s has the front matter that clients load it by',
  (name) => {
    // With no colon or hash, the description is a plain YAML string.
    expect(read(`skills/${name}/SKILL.md`)).toMatch(
      new RegExp(`^---\nname: ${name}\ndescription: [^:#\n]{1,1024}\n---\n`),
    );
  },
);

test('each Gno page names the version that the real-node suite runs', () => {
  const stamp = `Checked against gnolang/gno at \`${GNO_VERSION}\``;
  const pages = SKILL_PAGES.filter((page) => page.startsWith('skills/gno'));
  expect(pages.filter((page) => !read(page).includes(stamp))).toEqual([]);
});

test('the gno skill leads to each of its reference pages', () => {
  for (const page of SKILL_PAGES.filter((path) => basename(dirname(path)) === 'references'))
    expect(read('skills/gno/SKILL.md')).toContain(`](${relative('skills/gno', page)})`);
});

test('the waybill skill says what to do in every state', () => {
  expect(firstColumn(read('skills/waybill/SKILL.md'), 'State').sort()).toEqual([...STATES].sort());
});

test("the waybill skill's payment has the preflight that it describes, and is made once", async () => {
  const page = read('skills/waybill/SKILL.md');
  const { server } = await startWorld();
  const [pay, simulate] = callsOf(page).map(
    ({ tool, arguments: input }) =>
      () =>
        server.call(tool, input),
  );
  expect(await pay()).toMatchObject({ state: 'confirmed' });

  const simulated = await simulate();
  expect({ ...simulated, ...simulated.preflight }).toMatchObject({
    outflows: expect.arrayContaining([expect.objectContaining({ kind: 'network_fee' })]),
    simulationCompleteness: 'complete',
    warnings: expect.any(Array),
    approver: expect.any(String),
  });
  const paid = await server.call('execute_transaction', { ...approvalOf(simulated), waitSeconds: 30 });
  expect(await simulate()).toMatchObject({ state: 'confirmed', transactionId: paid.transactionId });
});
