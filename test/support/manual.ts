import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { join as shellJoin } from 'shlex';
import { expect, onTestFinished } from 'vitest';
import { BIN } from './home.js';
import { whyNotRun } from './not-run.js';

/** The fenced blocks of a page, each with the heading of the second level that it is under. */
export function fencedIn(page) {
  let heading = '';
  const parts = readFileSync(page, 'utf8').matchAll(/^## ([^\n]*)|^ *```(\w*)\n(.*?)^ *```$/gms);
  return [...parts].flatMap(([, title, language, body]) => {
    heading = title ?? heading;
    return title ? [] : { page, heading, language, body };
  });
}

/** The blocks of a page, or of one of its sections, less those that no test can run. */
export const blocksOf = (page, heading?) =>
  fencedIn(page).filter((block) => (!heading || block.heading === heading) && !whyNotRun(block));

/** Starts `waybill dev`, and gives the shell of a reader who has pasted its `export` line. */
export async function startDev(home) {
  const { child, output, done } = home.start(['dev'], { env: { TMPDIR: home.root } });
  // A SIGKILL would leave anvil running.
  onTestFinished(async () => {
    child.kill('SIGINT');
    await done;
  });
  await expect.poll(() => output.stderr).toContain('Ctrl-C');
  // The line must undo the reader's own settings, such as this home's master key.
  return { cwd: home.root, env: home.env, first: /^export .*$/m.exec(output.stderr)[0] };
}

/** Puts in each `<name>`. A list of values gives one to each place in turn. */
export const fill = (text, values) =>
  text.replace(/<([\w-]+)>/g, (whole, name) =>
    Array.isArray(values[name]) ? values[name].shift() : (values[name] ?? whole),
  );

const MARK = '@@ block';
const WAYBILL = shellJoin([process.execPath, BIN]);

// Stands in for the reader, who types a passphrase, answers yes, and stops a command that would run on once it has
// spoken. A command must exit as its comment says.
const PRELUDE = `
set -eu
exec 2>&1
waybill() {
  local code=0 more=
  [[ \${2-} == send && $* != *--yes* ]] && more=--yes
  [[ $1 == serve ]] && more='--port 0'
  : > .printed
  ${WAYBILL} "$@" $more <<< 'a passphrase for the manual' > .printed 2> .said &
  if [[ $1 == serve || \${2-} == watch ]]; then
    until [[ -s .printed ]] || ! kill -0 $!; do sleep 0.05; done
    kill -INT $!
  fi
  wait $! || code=$?
  [[ \${2-} == watch && $code == 130 ]] && code=0
  cat .said >&2
  cat .printed
  REQUEST=$(sed -n 's/^request  *//p' .printed | tail -1)
  [[ $code == \${EXITS:-0} ]] || { echo "waybill $* exited $code"; exit 1; }
}
`;

const squeeze = (text) => text.replace(/ +/g, ' ');

/**
 * Types the `sh` blocks into one shell, after the lines of `first`. Each line of a `text` block must be in what the
 * block before it printed, where … stands for anything. `<request-id>` is the request that was printed last, unless
 * `values` has it. `instead` replaces what only the reader could have, such as a host's name.
 */
export async function follow(blocks, { cwd, env, first = '', values = {}, instead = {} }) {
  const typed = blocks
    .filter(({ language }) => language === 'sh')
    .map(({ body }) => fill(body, { 'request-id': '$REQUEST', ...values }))
    .map((body) => Object.entries(instead).reduce((text, pair) => text.replaceAll(...pair), body))
    .map((body) => `echo '${MARK}'\n${body.replace(/^(.*)# exits (\d+).*$/gm, 'EXITS=$2 $1')}`);
  expect(typed).not.toEqual([]);
  const shell = spawn('bash', ['-c', [PRELUDE, first, ...typed].join('\n')], {
    cwd,
    env: { ...env, PATH: process.env.PATH },
    stdio: ['ignore', 'pipe', 'ignore'],
  });
  onTestFinished(() => void shell.kill());
  let output = '';
  shell.stdout.setEncoding('utf8').on('data', (chunk) => {
    output += chunk;
  });
  const [code] = await once(shell, 'close');
  expect(code, output).toBe(0);

  const printed = squeeze(output).split(MARK);
  let index = 0;
  for (const { language, body } of blocks) {
    if (language === 'sh') index++;
    if (language !== 'text') continue;
    for (const piece of squeeze(body).split(/[\n…]/)) expect(printed[index]).toContain(piece);
  }
  return output.replaceAll(`${MARK}\n`, '');
}

/** Gives `type(home, words, options)`, which follows the shell blocks that hold those words. One that is left out fails the test. */
export function reading(...pages) {
  let left = pages.flatMap((page) => blocksOf(page)).filter(({ language }) => language === 'sh');
  onTestFinished(({ task }) => {
    if (task.result?.state !== 'fail') expect(left, 'blocks that were not typed').toEqual([]);
  });
  return (home, words, options) => {
    const blocks = left.filter(({ body }) => body.includes(words));
    left = left.filter((block) => !blocks.includes(block));
    return follow(blocks, { cwd: home.root, env: home.env, ...options });
  };
}
