import { patch } from '@decimalturn/toml-patch';
import { applyEdits, modify, type ParseError, parse as parseJsonc } from 'jsonc-parser';
import { parse as parseToml, stringify, TomlError } from 'smol-toml';
import type { LaxSyntax } from './clients.js';

export type Table = Record<string, unknown>;
export type Change = [path: string[], value: unknown];

interface Format {
  print(value: Table): string;
  /** A fault is given by its line alone, since these files hold other servers' secrets. */
  read(text: string, without?: LaxSyntax): { value: unknown } | { faultyLine: number };
  /** `wanted` is the whole document with the changes made. */
  edit(text: string, changes: Change[], wanted: Table): string;
}

const json: Format = {
  print: (value) => `${JSON.stringify(value, null, 2)}\n`,
  read(text, without) {
    const errors: ParseError[] = [];
    const value: unknown = parseJsonc(text, errors, {
      allowTrailingComma: without !== 'a trailing comma',
      disallowComments: without === 'a comment',
      allowEmptyContent: true,
    });
    const [first] = errors;
    return first
      ? { faultyLine: text.slice(0, first.offset).split('\n').length }
      : { value: value === undefined ? {} : value };
  },
  edit(text, changes) {
    const indent = /^[ \t]+(?=")/m.exec(text)?.[0] ?? '  ';
    const formattingOptions = { insertSpaces: !indent.includes('\t'), tabSize: indent.length };
    // First, because an entry added last would separate the one before it from its trailing comment.
    const options = { formattingOptions, getInsertionIndex: () => 0 };
    return changes.reduce((now, [path, value]) => applyEdits(now, modify(now, path, value, options)), text);
  },
};

const toml: Format = {
  print: stringify,
  read(text) {
    try {
      return { value: parseToml(text) };
    } catch (error) {
      if (error instanceof TomlError) return { faultyLine: error.line };
      throw error;
    }
  },
  edit: (text, _changes, wanted) => patch(text, wanted),
};

export const FORMATS = { json, toml };
