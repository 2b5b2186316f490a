import type { SyntaxNode } from '@lezer/common';
import { parseSyntax, type Span } from './syntax.js';

export interface Import {
  /** What the file calls it. */
  name: string;
  path: string;
  text: string;
}

export interface Declaration {
  /** A method's is `Type.Method`. A group has several. */
  names: string[];
  exported: boolean;
  doc: string;
  /** With no body or initialiser. */
  signature: string;
  /** Its exact text, with its doc. */
  text: string;
  /** For a function: the names that it mentions, and `.Name` for what it selects. */
  mentions?: Set<string>;
}

interface ParsedFile {
  clause: string;
  packageDoc: string;
  imports: Import[];
  declarations: Declaration[];
}

const DECLARATIONS = new Set(['FunctionDecl', 'MethodDecl', 'TypeDecl', 'VarDecl', 'ConstDecl']);

const isExported = (name: string) => /^\p{Lu}[^.]*$|\.\p{Lu}/u.test(name);

function childrenOf(node: SyntaxNode): SyntaxNode[] {
  const children: SyntaxNode[] = [];
  for (let child = node.firstChild; child; child = child.nextSibling) children.push(child);
  return children;
}

const specsOf = (node: SyntaxNode) =>
  childrenOf(node.getChild('SpecList') ?? node).filter(({ name }) => name.endsWith('Spec'));

function descendants(node: SyntaxNode, ...names: string[]): SyntaxNode[] {
  const found: SyntaxNode[] = [];
  node.cursor().iterate((each) => {
    if (names.includes(each.name)) found.push(each.node);
  });
  return found;
}

class Reader {
  readonly #source: string;
  /** Each comment, by where the next thing after it starts. */
  readonly #commentBefore = new Map<number, Span>();

  constructor(source: string, comments: Span[]) {
    this.#source = source;
    // At most one line ending: a blank line separates a comment from what follows.
    const gap = /[ \t\r]*\n?[ \t]*/y;
    for (const comment of comments) {
      gap.lastIndex = comment.to;
      this.#commentBefore.set(comment.to + (gap.exec(source)?.[0].length ?? 0), comment);
    }
  }

  text(span: Span | null | undefined): string {
    return span ? this.#source.slice(span.from, span.to) : '';
  }

  /** The comments directly above a node, up to its first character. One that trails earlier code is not among them. */
  doc(node: SyntaxNode): string {
    const starts: number[] = [];
    for (let at = this.#commentBefore.get(node.from); at; at = this.#commentBefore.get(at.from))
      starts.push(at.from);
    const lineEnd = node.prevSibling ? this.#source.indexOf('\n', node.prevSibling.to) : -1;
    return this.#source.slice(starts.findLast((start) => start > lineEnd) ?? node.from, node.from);
  }

  import(spec: SyntaxNode): Import {
    const path = this.text(spec.getChild('String')).slice(1, -1);
    // A version at the end of a path is not the package's name.
    const implied = path.replace(/\/v\d+$/, '').replace(/.*\//, '');
    return { name: this.text(spec.getChild('DefName')) || implied, path, text: this.text(spec) };
  }

  declaration(node: SyntaxNode): Declaration {
    const isFunction = node.name === 'FunctionDecl' || node.name === 'MethodDecl';
    const names = isFunction
      ? [this.#functionName(node)]
      : specsOf(node).flatMap((spec) => this.#names(spec));
    const doc = this.doc(node);
    return {
      names,
      exported: names.some(isExported),
      doc,
      signature: isFunction ? this.#upTo(node, 'Block') : this.#specs(node),
      text: doc + this.text(node),
      mentions: isFunction ? this.#mentions(node) : undefined,
    };
  }

  #names(spec: SyntaxNode): string[] {
    return spec.getChildren('DefName').map((name) => this.text(name));
  }

  #functionName(node: SyntaxNode): string {
    const receiver = node.name === 'MethodDecl' && node.getChild('Parameters');
    if (!receiver) return this.text(node.getChild('DefName'));
    return `${this.text(descendants(receiver, 'TypeName')[0])}.${this.text(node.getChild('FieldName'))}`;
  }

  #upTo(node: SyntaxNode, child: string): string {
    return this.text({ from: node.from, to: node.getChild(child)?.from ?? node.to }).trimEnd();
  }

  #specs(node: SyntaxNode): string {
    const bare = (spec: SyntaxNode) => (spec.name === 'TypeSpec' ? this.text(spec) : this.#upTo(spec, '='));
    const [keyword, specs] = [this.text(node.firstChild), specsOf(node)];
    if (!node.getChild('SpecList')) return `${keyword} ${specs.map(bare).join('')}`;
    const members = specs.map(
      (spec) => (this.#names(spec).some(isExported) ? this.doc(spec) : '') + bare(spec),
    );
    return [`${keyword} (`, ...members.map((member) => `\t${member}`), ')'].join('\n');
  }

  /** Scopes are not followed: a local that shadows a name counts as a mention, which errs towards showing more. */
  #mentions(node: SyntaxNode): Set<string> {
    return new Set(
      descendants(node, 'VariableName', 'TypeName', 'FieldName').flatMap((name) => {
        const selected = name.prevSibling?.name === '.';
        return selected ? `.${this.text(name)}` : name.name === 'FieldName' ? [] : this.text(name);
      }),
    );
  }
}

/** Undefined if it is not a Gno file. */
export function parseFile(source: string): ParsedFile | undefined {
  const syntax = parseSyntax(source);
  const [clause, ...nodes] = syntax ? childrenOf(syntax.top).filter(({ name }) => name !== ';') : [];
  if (!syntax || clause?.name !== 'PackageClause') return undefined;
  const imports = nodes.filter(({ name }) => name === 'ImportDecl');
  const declarations = nodes.filter(({ name }) => DECLARATIONS.has(name));
  // The grammar admits statements at the top level.
  if (imports.length + declarations.length < nodes.length) return undefined;
  const reader = new Reader(source, syntax.comments);
  return {
    clause: reader.text(clause),
    packageDoc: reader.doc(clause),
    imports: imports.flatMap(specsOf).map((spec) => reader.import(spec)),
    declarations: declarations.map((node) => reader.declaration(node)),
  };
}
