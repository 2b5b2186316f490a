export interface SourceFile {
  name: string;
  body: string;
}

export const isGno = ({ name }: SourceFile): boolean => name.endsWith('.gno');

/** A line that a reader would take for the start of another file. */
export const HEADER = /^-- .* --\s*?$/gm;

/** Joins files in Go's txtar format: each follows a `-- name --` line. */
export const toTxtar = (files: SourceFile[]): string =>
  files.map(({ name, body }) => `-- ${name} --\n${body}${/(^|\n)$/.test(body) ? '' : '\n'}`).join('');
