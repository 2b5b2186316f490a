import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { bundled } from './support/bundle.js';
import { startChain } from './support/chain.js';
import { history } from './support/history.js';
import { BIN, type Env } from './support/home.js';
import { alternate, elapsedMs, figure, type Measure } from './support/measure.js';
import { scoped } from './support/scope.js';
import { scales } from './support/weigh.js';

/** The seconds that a program takes to read at least `lines` lines, and say so. */
async function seconds(lines: number, args: string[], env: Env): Promise<number> {
  const ms = await elapsedMs(async () => {
    const { stdout } = await promisify(execFile)(process.execPath, args, { env });
    if (!(JSON.parse(stdout).length >= lines)) throw new Error(`Not every line was read: ${stdout}`);
  });
  return ms / 1000;
}

export const measure: Measure = ({ quick }) =>
  scoped(async (scope) => {
    const length = quick ? 100_000 : 1_000_000;
    const chain = await startChain(scope);
    const [long, tenth] = [await history(chain, length), await history(chain, length / 10)];
    const [scale, reader] = [await scales(scope), await bundled(scope, 'read-lines')];
    let megabytes = 0;
    const verify = async (lines: number, env: Env) => {
      const args = [...scale.args, BIN, 'journal', 'verify', '--json'];
      const taken = await seconds(lines, args, { ...env, ...scale.env });
      megabytes = Math.max(megabytes, scale.megabytes());
      return taken;
    };
    const taken = await alternate(
      // A million lines take about a minute, which evens out noise as several short rounds would.
      { rounds: quick ? 3 : 1 },
      {
        reading: () => seconds(length, [reader, long.journalFile], {}),
        long: () => verify(length, long.env),
        tenth: () => verify(length / 10, tenth.env),
      },
    );
    return [
      {
        measure: `\`journal verify\` of ${length.toLocaleString('en')} lines`,
        baseline: 'reading, parsing and hashing them',
        value: taken.long / taken.reading,
        target: { atMost: 8 },
        detail: `${figure(taken.long)} and ${figure(taken.reading)} s`,
      },
      { measure: 'Its peak memory', value: megabytes, unit: 'MB', target: { atMost: 300 } },
      {
        measure: 'Ten times the history: `journal verify`',
        baseline: 'a tenth of the lines',
        value: taken.long / taken.tenth,
        target: { atMost: 11 },
        detail: `${figure(taken.long)} and ${figure(taken.tenth)} s`,
      },
    ];
  });
