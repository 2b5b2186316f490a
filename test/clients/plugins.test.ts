import { existsSync, readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { expect, test } from 'vitest';
import { WaybillPlugin } from '../../.opencode/plugins/waybill.js';

const read = (path) => JSON.parse(readFileSync(path, 'utf8'));
const { name, version, files } = read('package.json');

test.each([
  'skills/.claude-plugin/plugin.json',
  'skills/.codex-plugin/plugin.json',
  '.cursor-plugin/plugin.json',
  'gemini-extension.json',
])("%s is shipped at the package's version, with the skills and no server", (path) => {
  const manifest = read(path);
  expect(manifest).toMatchObject({ name, version });
  expect(files).toContain(path.split('/')[0]);
  expect(
    existsSync(
      resolve(
        path.replace(/(\.\w+-plugin\/)?[\w-]+\.json$/, ''),
        manifest.skills ?? 'skills',
        'waybill/SKILL.md',
      ),
    ),
  ).toBe(true);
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
