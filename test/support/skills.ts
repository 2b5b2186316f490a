import { readdirSync, readFileSync } from 'node:fs';

export const SKILL_FILES = readdirSync('skills', { recursive: true }).map((name) => `skills/${name}`);
export const SKILL_PAGES = SKILL_FILES.filter((path) => path.endsWith('.md'));

export const read = (path) => readFileSync(path, 'utf8');

export const FENCED = /^ *```(\w+)\n(.*?)^ *```$/gms;

export const blocksOf = (text, language) =>
  [...text.matchAll(FENCED)].filter(([, its]) => its === language).map(([, , body]) => body);

/** The whole tool calls that a page shows, each `{ tool, arguments }`. */
export const callsOf = (text) => blocksOf(text, 'json').map((block) => JSON.parse(block));

export const spansOf = (text) => [...text.replace(FENCED, '').matchAll(/`([^`]+)`/g)].map(([, span]) => span);

/** The cells of each row, in the tables whose first column has this heading. */
export const rowsOf = (text, heading) =>
  text
    .split('\n\n')
    .filter((part) => part.startsWith(`| ${heading} |`))
    .flatMap((table) => table.trim().split('\n').slice(2))
    .map((row) => row.slice(2, -2).split(' | '));
