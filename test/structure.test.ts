import { spawnSync } from 'node:child_process';
import { cpSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { VERSION } from '../src/core/version.js';
import { filesUnder } from './support/evidence.js';
import { tempFolder } from './support/folders.js';

const ROOT = fileURLToPath(new URL('..', import.meta.url));
const SRC = join(ROOT, 'src');

/** From the top down. A part may import only those in later rows. Biome's `noImportCycles` forbids cycles within a part. */
const LAYERS = [
  ['cli'],
  ['mcp', 'console'],
  ['index.ts'],
  ['app'],
  ['features'],
  ['tools'],
  ['queries'],
  ['config'],
  ['chains'],
  ['engine'],
  ['journal', 'custody'],
  ['machines'],
  ['access'],
  ['policy'],
  ['util'],
  ['core'],
];

const partOf = (file) => file.split('/')[0];
const layerOf = (file) => LAYERS.findIndex((parts) => parts.includes(partOf(file)));
const featureOf = (file) => /^features\/(\w+)\//.exec(file)?.[1];

const sources = Object.entries(filesUnder(SRC))
  .filter(([path]) => /\.tsx?$/.test(path))
  .map(([path, text]) => ({ file: relative(SRC, path), text }));
const specifiers = sources.flatMap(({ file, text }) =>
  [...text.matchAll(/(?:\bfrom |\bimport[ (]|declare module )'([^']+)'/g)].map(([, specifier]) => ({
    file,
    specifier,
  })),
);
const imports = specifiers
  .filter(({ specifier }) => specifier.startsWith('.'))
  .map(({ file, specifier }) => ({ from: file, to: join(dirname(file), specifier) }));
const crossing = imports.filter(({ from, to }) => partOf(from) !== partOf(to));

const FEATURES = [...new Set(sources.flatMap(({ file }) => featureOf(file) ?? []))];

test('every part has a layer, and imports point down only', () => {
  expect(new Set(sources.map(({ file }) => partOf(file)))).toEqual(new Set(LAYERS.flat()));
  expect(crossing.length).toBeGreaterThan(0);
  expect(crossing.filter(({ from, to }) => layerOf(to) <= layerOf(from))).toEqual([]);
});

test('the engine has one entry point, and only the engine uses its ledger', () => {
  expect(new Set(crossing.filter(({ to }) => partOf(to) === 'engine').map(({ to }) => to))).toEqual(
    new Set(['engine/index.js']),
  );
  expect(
    sources
      .filter(({ file, text }) => partOf(file) !== 'engine' && /\.ledger\b/.test(text))
      .map(({ file }) => file),
  ).toEqual([]);
});

test('only the list of features imports a feature', () => {
  const importers = imports.filter(({ from, to }) => featureOf(to) && featureOf(to) !== featureOf(from));
  expect(new Set(importers.map(({ from }) => from))).toEqual(new Set(['app/features.ts']));
});

test.for(FEATURES)('the source compiles without the %s folder and its entry in the list', (feature) => {
  const copy = tempFolder();
  for (const name of ['src', 'package.json', 'tsconfig.json'])
    cpSync(join(ROOT, name), join(copy, name), { recursive: true });
  symlinkSync(join(ROOT, 'node_modules'), join(copy, 'node_modules'));
  rmSync(join(copy, 'src/features', feature), { recursive: true });
  const list = join(copy, 'src/app/features.ts');
  writeFileSync(
    list,
    readFileSync(list, 'utf8').replace(
      new RegExp(`import \\{ ${feature} .*\\n|\\b${feature}(, |(?=\\]))`, 'g'),
      '',
    ),
  );

  const { status, stdout } = spawnSync(join(ROOT, 'node_modules/.bin/tsc'), ['--noEmit'], {
    cwd: copy,
    encoding: 'utf8',
  });

  expect({ status, stdout }).toEqual({ status: 0, stdout: '' });
});

test('the layers that replay runs use no I/O, clock or randomness, and no library for a chain', () => {
  const isPure = (file) => /^(core|policy|access|machines)\//.test(file);
  const packages = specifiers.filter(({ file, specifier }) => isPure(file) && !specifier.startsWith('.'));
  expect(new Set(packages.map(({ specifier }) => specifier))).toEqual(
    new Set(['node:crypto', 'safe-stable-stringify', 'xstate', 'zod', 'zod/v4/core']),
  );
  expect(crossing.filter(({ from, to }) => isPure(from) && !isPure(to))).toEqual([]);
  const impure = /Date\.now|new Date\(\)|Math\.random|randomBytes|performance\.|\bprocess\.\w|setTimeout/;
  expect(
    sources.filter(({ file, text }) => isPure(file) && impure.test(text)).map(({ file }) => file),
  ).toEqual([]);
});

test("the version that Waybill reports is the package's", () => {
  expect(VERSION).toBe(JSON.parse(readFileSync(join(ROOT, 'package.json'), 'utf8')).version);
});
