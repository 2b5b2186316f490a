import { existsSync, readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { expect, test } from 'vitest';
import { WaybillPlugin } from '../../.opencode/plugins/waybill.js';

const read = (path) => JSON.parse(readFileSync(path, 'utf8'));
const { name, version, files } = read('package.json');

test.each([
  '.claude-plugin/plugin.json',
  '.codex-plugin/plugin.json',
  '.cursor-plugin/plugin.json',
  'gemini-extension.json',
])("%s is shipped at the package's version, with the skills and no server", (path) => {
  const manifest = read(path);
  expect(manifest).toMatchObject({ name, version });
  expect(files).toContain(path.split('/')[0]);
  expect(existsSync(resolve(manifest.skills ?? 'skills', 'waybill/SKILL.md'))).toBe(true);
  expect(manifest).not.toHaveProperty('mcpServers');
});

test('the marketplace offers this folder, and leaves the version to its manifest', () => {
  expect(read('.claude-plugin/marketplace.json').plugins).toEqual([
    { name, source: './', description: expect.any(String) },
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
