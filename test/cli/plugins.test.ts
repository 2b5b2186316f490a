import { readdirSync, readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { expect, test } from 'vitest';
import { WaybillPlugin } from '../../.opencode/plugins/waybill.js';

const read = (path) => JSON.parse(readFileSync(path, 'utf8'));
const { name, version, files } = read('package.json');

const SKILLS = readdirSync('skills').filter((entry) => !entry.startsWith('.'));

// A manifest's paths start beside its folder. Codex passes over "./" in silence, and so is given each skill.
test.each([
  ['skills/.claude-plugin/plugin.json', './'],
  ['skills/.codex-plugin/plugin.json', SKILLS.map((skill) => `./${skill}`)],
  ['.cursor-plugin/plugin.json', './skills/'],
  ['gemini-extension.json', undefined],
])("%s is shipped at the package's version, with the skills and no server", (path, skills) => {
  const manifest = read(path);
  expect(manifest).toMatchObject({ name, version });
  expect(files).toEqual(expect.arrayContaining([path.split('/')[0], 'skills']));
  expect(manifest.skills).toEqual(skills);
  expect(manifest).not.toHaveProperty('mcpServers');
});

// Claude Code and Codex copy the whole folder, with any key that lies in it, and Claude Code runs `npm ci` there.
test('the marketplace offers the skills alone, and leaves the version to their manifest', () => {
  expect(files).toContain('.claude-plugin');
  expect(read('.claude-plugin/marketplace.json').plugins).toEqual([
    { name, source: './skills', description: expect.any(String) },
  ]);
});

test("OpenCode's plugin adds the skills once, beside the user's own", async () => {
  const config = { skills: { paths: ['mine'], urls: [] } };
  const hooks = await WaybillPlugin();
  await hooks.config(config);
  await hooks.config(config);
  expect(config).toEqual({ skills: { paths: ['mine', resolve('skills')], urls: [] } });
  expect(files).toContain('.opencode/plugins');
});
