import { execFileSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { loadCommands } from '../../src/cli/commands/index.js';
import { makeHome } from '../support/home.js';

test('bash completes every command, with its flags and their values', async () => {
  const { stdout: script } = await makeHome().run(['completion', 'bash']);
  const offers = (lines) => {
    const presses = lines.map((line) => {
      const words = `waybill ${line}`.split(' ').map((word) => `'${word}'`);
      return `COMP_WORDS=(${words.join(' ')}); COMP_CWORD=${words.length - 1}; _waybill; echo "\${COMPREPLY[*]}"`;
    });
    const input = [script, ...presses].join('\n');
    return execFileSync('bash', ['--norc'], { input, encoding: 'utf8' }).split('\n').slice(0, -1);
  };

  const expected = {
    doc: 'doctor',
    '--json doc': 'doctor',
    'setup cl': 'claude-code claude-desktop',
    'setup codex --w': '--write',
    'setup --write cu': 'cursor',
    'audit export --format cs': 'csv',
    'journal verify --file ': '',
    'gno --config ': '',
    'gno profile ad': 'add',
  };
  expect(offers(Object.keys(expected))).toEqual(Object.values(expected));

  const paths = (await loadCommands()).map(({ path }) => path);
  const offered = offers(paths);
  expect(paths.filter((path, index) => !offered[index].split(' ').includes(path.split(' ').at(-1)))).toEqual(
    [],
  );
});
