import { readFileSync } from 'node:fs';
import { dirname, join, relative, sep } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { VERSION } from '../../src/core/version.js';
import { filesUnder } from '../support/evidence.js';

const SRC = fileURLToPath(new URL('../../src', import.meta.url));

/** From the top down. A part may import only those in later rows. */
const LAYERS = [
  ['cli'],
  ['mcp', 'console'],
  ['index'],
  ['account-service', 'upkeep', 'gno-host'],
  ['home'],
  ['operations'],
  ['config'],
  ['engine'],
  ['chains', 'services'],
  ['journal', 'custody'],
  ['machines'],
  ['policy'],
  ['core'],
];

const partOf = (path) =>
  relative(SRC, path)
    .split(sep)[0]
    .replace(/\.[jt]s$/, '');
const layerOf = (part) => LAYERS.findIndex((parts) => parts.includes(part));

const sources = Object.entries(filesUnder(SRC)).map(([path, text]) => ({ path, text, part: partOf(path) }));

const imports = sources.flatMap(({ path, text, part }) =>
  [...text.matchAll(/(?:\bfrom |\bimport[ (])'([^']+)'/g)].map(([, specifier]) => {
    const isOurs = specifier.startsWith('.');
    const to = isOurs ? partOf(join(dirname(path), specifier)) : specifier;
    return { file: relative(SRC, path), from: part, to, isOurs };
  }),
);

const importedBy = (...parts) =>
  new Set(imports.filter(({ from }) => parts.includes(from)).map(({ to }) => to));

test('every part has a layer, and imports point down only', () => {
  expect(new Set(sources.map(({ part }) => part))).toEqual(new Set(LAYERS.flat()));
  const crossing = imports.filter(({ isOurs, from, to }) => isOurs && from !== to);
  expect(crossing.length).toBeGreaterThan(0);
  expect(crossing.filter(({ from, to }) => layerOf(to) <= layerOf(from))).toEqual([]);
});

test('the engine knows no chain, service or kind of write', () => {
  const imported = [...importedBy('engine')];
  expect(imported).toContain('machines');
  expect(imported.filter((name) => /^(chains|services|viem)/.test(name))).toEqual([]);
  const naming = /eip155|\bgno|\bevm\b|operation\.type ===/i;
  const code = (text) => text.replace(/hint:\s+'.*'/g, '');
  expect(
    sources.filter(({ part, text }) => part === 'engine' && naming.test(code(text))).map(({ path }) => path),
  ).toEqual([]);
});

test('the operations reach a chain only through what they are given', () => {
  const wiring = /chains\/(evm\/|rpc\/|gno\/driver)|'viem/;
  expect(
    sources.filter(({ part, text }) => part === 'operations' && wiring.test(text)).map(({ path }) => path),
  ).toEqual([]);
});

test('machines and policy use no I/O, clock or randomness', () => {
  expect(importedBy('machines', 'policy')).toEqual(new Set(['core', 'machines', 'policy', 'xstate', 'zod']));
  const impure =
    /Date\.now|new Date\(\)|Math\.random|performance\.|process\.|setTimeout|core\/(clock|files)\.js/;
  const pure = sources.filter(({ part }) => part === 'machines' || part === 'policy');
  expect(pure.filter(({ text }) => impure.test(text)).map(({ path }) => path)).toEqual([]);
});

test("the version that Waybill reports is the package's", () => {
  expect(VERSION).toBe(JSON.parse(readFileSync(join(SRC, '..', 'package.json'), 'utf8')).version);
});
