import { basename } from 'node:path';
import { parse } from 'smol-toml';
import { expect, test } from 'vitest';
import { callsOf, read, rowsOf, SKILL_FILES, spansOf } from '../support/skills.js';
import { startWorld } from './world.js';

const BOARD = 'gno.land/r/example/board';
const TIPJAR = 'gno.land/r/example/tipjar';

const page = (name) => read(`skills/gno/references/${name}.md`);
const script = (realm, body) => `package main\n\nimport "${realm}"\n\nfunc main(cur realm) { ${body} }\n`;

function example(name) {
  const files = SKILL_FILES.filter((path) => path.startsWith(`skills/gno/examples/${name}/`));
  return {
    deploy_path: parse(read(`skills/gno/examples/${name}/gnomod.toml`)).module,
    files: files.map((path) => ({ name: basename(path), body: read(path) })),
  };
}

async function deployed(...names) {
  const world = await startWorld();
  for (const name of names)
    expect(await world.agent.call('gno_addpkg', example(name))).toMatchObject({ live: true });
  return world;
}

async function follow(agent, name) {
  for (const call of callsOf(page(name))) await agent.text(call.tool, call.arguments);
}

const panic = (text) => ({ code: 'realm_panic', untrustedNodeText: expect.stringContaining(text) });

test("the board takes the pages' calls once, escapes posts and guards removal", async () => {
  const { agent, notes, gnokey } = await deployed('board');
  const call = (func, arg) => ({ realm: BOARD, func, args: [arg] });
  for (const name of ['mcp', 'mcp', 'render']) await follow(agent, name);
  await agent.call('gno_call', call('Post', 'a\n# [b](c)'));
  await agent.call('gno_call', call('Remove', '2'));

  await expect.poll(() => notes(BOARD)).toEqual(['# Board', '- 3: a \\# \\[b\\]\\(c\\)', '- 1: hello']);
  expect(await agent.text('gno_render', { realm: BOARD, path: '-1' })).toContain('No such page.');
  expect(await agent.refusal('gno_call', call('Post', ''))).toMatchObject(panic('1 to 280 bytes'));
  expect(await agent.refusal('gno_call', { ...call('Post', 'paid'), send: '1ugnot' })).toMatchObject({
    code: 'invalid_call',
    untrustedNodeText: expect.stringContaining('never read'),
  });
  const user = await gnokey();
  await expect(user.maketx(`call -pkgpath ${BOARD} -func Remove -args 1`)).rejects.toThrow('only the author');
});

test('the tip jar believes only a direct payment, and pays only its owner', async () => {
  const { agent, notes, gnokey } = await deployed('tipjar');
  await follow(agent, 'patterns');
  await agent.call('gno_call', { realm: TIPJAR, func: 'Withdraw', args: ['2000'] });

  await expect.poll(() => notes(TIPJAR)).toEqual(['3000ugnot in the jar']);
  expect(await agent.refusal('gno_call', { realm: TIPJAR, func: 'Tip' })).toMatchObject(panic('send ugnot'));
  const code = script(TIPJAR, 'tipjar.Tip(cross(cur))');
  expect(await agent.refusal('gno_run', { code })).toMatchObject(panic('call Tip directly'));
  const user = await gnokey();
  await expect(user.maketx(`call -pkgpath ${TIPJAR} -func Withdraw -args 1`)).rejects.toThrow(
    'only the owner',
  );
});

test('the VM runs and refuses what the interrealm page says', async () => {
  const { agent } = await deployed('tally', 'leaky');
  const rows = rowsOf(page('interrealm'), 'Script');
  expect(rows).not.toEqual([]);
  for (const [body, outcome, says] of rows) {
    const code = script('gno.land/r/example/leaky', spansOf(body)[0]);
    const { data } = await agent.attempt('gno_run', { code });
    const [text] = spansOf(says);
    expect.soft(data, body).toMatchObject(outcome === 'Runs' ? { output: `${text}\n` } : panic(text));
  }
});

test('the standard library has the imports that its page lists, and lacks those that it rules out', async () => {
  const { agent } = await startWorld();
  const importing = (paths) => ({
    code: `package main\n\n${paths.map((path) => `import _ "${path}"\n`).join('')}\nfunc main() {}\n`,
  });
  const [, fromGo] = /## From Go\n(.*?) exist,/s.exec(page('stdlib'));
  const ofChain = rowsOf(page('stdlib'), 'Import').flatMap(([cell]) => spansOf(cell));
  const listed = [...spansOf(fromGo), ...ofChain.filter((path) => path.startsWith('chain'))];
  expect(await agent.call('gno_run', importing(listed))).toMatchObject({ state: 'confirmed' });
  for (const path of ['std', 'fmt', 'encoding/json'])
    expect
      .soft(await agent.refusal('gno_run', importing([path])), path)
      .toMatchObject({ code: 'type_check_failed' });
});
