import { parseFile } from './declarations.js';
import { HEADER, isGno, type SourceFile } from './txtar.js';

function outline(file: SourceFile): string {
  const size = `// ${Buffer.byteLength(file.body)} bytes`;
  if (!isGno(file)) return size;
  const parsed = parseFile(file.body);
  if (!parsed) return `${size}, which could not be parsed: read it with full=true`;
  const { clause, packageDoc, imports, declarations } = parsed;
  const unexported = declarations.filter(({ exported }) => !exported);
  return [
    size,
    packageDoc + clause,
    imports.map(({ text }) => `import ${text}`).join('\n'),
    ...declarations.filter(({ exported }) => exported).map(({ doc, signature }) => doc + signature),
    unexported.length > 0 && ['// unexported:', ...unexported.map(({ signature }) => signature)].join('\n'),
  ]
    .filter(Boolean)
    .join('\n\n');
}

/** A comment cannot pass for another file's header here, since an outline need not be exact. */
export const outlineOf = (file: SourceFile): SourceFile => ({
  name: file.name,
  body: outline(file).replace(HEADER, ' $&'),
});
