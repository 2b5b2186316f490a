import { setMaxListeners } from 'node:events';
import { availableParallelism, cpus } from 'node:os';
import { parseArgs } from 'node:util';
import { figure, type Measure, type Row } from './support/measure.js';

/** Each is a file beside this one, which exports `measure`. */
const MEASURES = [
  // One a line, in the order of the table.
  'start',
  'payments',
  'payouts',
  'purchases',
  'signers',
  'node-calls',
  'cost',
  'scale',
  'gno',
  'history',
  'verify',
  'postgres',
];

function cellsOf({ measure, baseline = '', value, unit = '×', target, detail = '' }: Row): string[] {
  const shown = (amount: number) => `${figure(amount)}${unit === '×' ? '' : ' '}${unit}`.trim();
  if (!target) return [measure, baseline, shown(value), '', detail];
  const [bound, isMet] =
    'atMost' in target
      ? [`at most ${shown(target.atMost)}`, value <= target.atMost]
      : [`at least ${shown(target.atLeast)}`, value >= target.atLeast];
  return [measure, baseline, shown(value), isMet ? bound : `${bound}: **missed**`, detail];
}

const print = (cells: readonly string[]) => console.log(`| ${cells.join(' | ')} |`);

const { values, positionals } = parseArgs({
  options: { quick: { type: 'boolean', default: false } },
  allowPositionals: true,
});
const unknown = positionals.find((name) => !MEASURES.includes(name));
if (unknown) {
  console.error(`There is no measure called ${unknown}. Choose among: ${MEASURES.join(', ')}.`);
  process.exit(2);
}

// The MCP client adds a listener for each call that waits for room in the pipe.
setMaxListeners(0);
console.log(`Node ${process.version} on ${availableParallelism()} cores of ${cpus()[0]?.model}\n`);
const HEADINGS = ['Measure', 'Baseline', 'Result', 'Target', 'Medians'];
print(HEADINGS);
print(HEADINGS.map(() => '---'));
for (const name of positionals.length > 0 ? positionals : MEASURES) {
  const { measure }: { measure: Measure } = await import(`./${name}.js`);
  for (const row of await measure(values)) print(cellsOf(row));
}
