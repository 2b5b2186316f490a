import { expect, test } from 'vitest';
import { fixtureHome } from '../support/operator/fixture.js';
import { addPayments } from '../support/operator/payments.js';

const WEIGHED = [
  '--expose-gc',
  '--import',
  new URL('../support/operator/weigh-heap.js', import.meta.url).href,
];

// Keeping the requests that are read after the warm-up would take several times as much.
const SLACK_MEGABYTES = 2;
const WARM_UP_MEGABYTES = 2;

test('long runs show progress, and their memory does not grow with the number of settled requests', async () => {
  const home = fixtureHome();
  await addPayments(home, 2500);

  for (const command of [
    ['journal', 'verify'],
    ['audit', 'export'],
    ['replay'],
    ['backup', 'create', 'long'],
  ]) {
    const { code, stdout, stderr } = await home.run(command, { nodeArgs: WEIGHED });

    expect(code, stderr).toBe(0);
    expect(stderr).toMatch(/^Reading the journal: \d+%$/m);
    expect(stdout).not.toContain('Reading the journal');
    const heap = [...stderr.matchAll(/^heap (.+)$/gm)]
      .map(([, size]) => Number(size))
      .slice(WARM_UP_MEGABYTES);
    expect(heap.length).toBeGreaterThan(5);
    expect(Math.max(...heap) - heap[0], command.join(' ')).toBeLessThan(SLACK_MEGABYTES);
  }
});
