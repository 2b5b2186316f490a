import { isDeepStrictEqual } from 'node:util';
import { parse, stringify } from 'smol-toml';
import { invalidConfig } from '../../../config/invalid.js';
import { parseToml } from '../../../config/toml.js';
import { writePrivateFile } from '../../../util/files.js';
import { readProfilesText } from './profiles-file.js';

type Fields = Record<string, string | undefined>;

const HEADER = /^\s*\[\s*["']?([^"'\]]*?)["']?\s*\]\s*(#.*)?$/;

/** Only the table's own lines are replaced. A TOML patcher would drop the comments above a table that it removes. */
function replaceTable(text: string, name: string, fields: Fields | undefined): string {
  const eol = text.includes('\r\n') ? '\r\n' : '\n';
  const toml = fields && stringify({ [name]: fields });
  const table = toml?.trimEnd().split('\n') ?? [];
  const lines = text.trim() === '' ? [] : text.trimEnd().split(/\r?\n/);
  const start = lines.findIndex((line) => HEADER.exec(line)?.[1] === name);
  if (start === -1) lines.push(...(lines.length > 0 ? ['', ...table] : table));
  else {
    const next = lines.findIndex((line, index) => index > start && HEADER.test(line));
    const own = lines.slice(start, next === -1 ? undefined : next);
    lines.splice(start, own.length, ...table, ...own.filter((line) => /^\s*(#|$)/.test(line)));
  }
  return `${lines.join(eol).trimEnd()}${eol}`;
}

function parsesAs(text: string, expected: object): boolean {
  try {
    return isDeepStrictEqual(parse(text), parse(stringify(expected)));
  } catch {
    return false;
  }
}

/**
 * Sets a profile, or with no `fields` removes it, and says whether the file had one of that name.
 * The other profiles need not be valid, so that one which breaks startup can be removed.
 */
export function editProfilesFile(path: string, name: string, fields?: Fields): boolean {
  const text = readProfilesText(path) ?? '';
  const tables = parseToml(text, path);
  const existed = Object.hasOwn(tables, name);
  if (!existed && !fields) return false;
  const edited = replaceTable(text, name, fields);
  if (!parsesAs(edited, { ...tables, [name]: fields })) {
    throw invalidConfig(
      `In ${path}, that profile is not written as a plain table, so it cannot be changed without rewriting the rest.`,
      'Nothing was changed. Edit the file by hand.',
    );
  }
  writePrivateFile(path, edited);
  return existed;
}
