import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';

/** The text of every file under a folder, by its path. */
export const filesUnder = (folder) =>
  Object.fromEntries(
    readdirSync(folder, { recursive: true })
      .map((name) => join(folder, name))
      .filter((path) => statSync(path, { throwIfNoEntry: false })?.isFile())
      .map((path) => [path, readFileSync(path, 'utf8')]),
  );

export const modeOf = (path) => (statSync(path).mode & 0o777).toString(8);

export async function expectNothingSigned({ chain, address, events }) {
  expect(events()).not.toContain('Signed');
  expect(await chain.count(address, 'pending')).toBe(0);
}
