import { type Declaration, type Import, parseFile } from './declarations.js';
import { isGno, type SourceFile } from './txtar.js';

const isTest = (name: string) => /_(file)?test\.gno$/.test(name);

const namesIn = (declarations: Declaration[]) =>
  declarations.flatMap(({ names }) => names).filter((name) => name !== '_');

/** With no types to go by, a call of `x.Name` may be of any method with that name. */
function annotated({ names, text, mentions }: Declaration, visible: string[], imports: Import[]): string {
  if (!mentions) return text;
  const deps = visible.filter((name) => !names.includes(name) && mentions.has(name.replace(/^[^.]*\./, '.')));
  const paths = imports.filter(({ name }) => mentions.has(name)).map(({ path }) => path);
  const list = (items: string[]) => [...new Set(items)].sort().join(', ') || '(none)';
  return `// deps: ${list(deps)}\n// imports: ${list(paths)}\n${text}`;
}

export function selectSymbols(sources: SourceFile[], wanted: string[]) {
  const files = sources
    .filter(isGno)
    .sort((a, b) => Number(isTest(a.name)) - Number(isTest(b.name)))
    .map(({ name, body }) => ({ name, parsed: parseFile(body) }));
  const declaredIn = (some: typeof files) =>
    namesIn(some.flatMap(({ parsed }) => parsed?.declarations ?? []));
  const declared = new Set(declaredIn(files));
  const shared = declaredIn(files.filter(({ name }) => !isTest(name)));
  return {
    files: files.flatMap(({ name, parsed }) => {
      const found = parsed?.declarations.filter(({ names }) => names.some((each) => wanted.includes(each)));
      if (!parsed || !found?.length) return [];
      const visible = isTest(name) ? [...declared] : shared;
      return { name, body: found.map((each) => annotated(each, visible, parsed.imports)).join('\n\n') };
    }),
    missing: wanted.filter((name) => !declared.has(name)),
    /** Every name that could have been asked for, those outside tests first. */
    declared: [...declared],
    unparsed: files.filter(({ parsed }) => !parsed).map(({ name }) => name),
  };
}
