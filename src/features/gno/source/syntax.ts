import type { SyntaxNode } from '@lezer/common';
import { parser } from '@lezer/go';

export interface Span {
  from: number;
  to: number;
}

// Error recovery could hide a declaration inside its neighbour, and an outline must not omit one silently.
const strictParser = parser.configure({ strict: true });

const TOKEN =
  /\/\/.*|\/\*[\s\S]*?(?:\*\/|$)|"(?:\\.|[^\\"\n])*"?|'(?:\\.|[^\\'\n])*'?|`[^`]*`?|for[ \t]+range\b|[\p{L}\p{N}_]+|\uFEFF/gu;

const blank = (text: string) => text.replace(/[^\n]/g, ' ');

/** Replaces a token that the grammar misparses with one of the same length that gives the same outline. */
function standIn(token: string): string {
  // The grammar inserts no semicolon after these, or after a block comment, and takes `_1` for a number.
  if (/^(true|false|nil)$|^_+\d/.test(token)) return 'x'.repeat(token.length);
  if (/^\/[/*]|^\uFEFF/.test(token)) return blank(token);
  return /^for\s/.test(token) ? 'for'.padEnd(token.length) : token;
}

/**
 * Undefined if it is not Go's syntax. The tree holds no comments, so they are listed beside it, in order.
 * Positions are those of `source`, from which all text must be taken.
 */
export function parseSyntax(source: string): { top: SyntaxNode; comments: Span[] } | undefined {
  const comments: Span[] = [];
  // JavaScript ends a line at these too, and Go does not.
  const masked = source.replace(/[\r\u2028\u2029]/g, ' ').replace(TOKEN, (token, from: number) => {
    if (token.startsWith('/')) comments.push({ from, to: from + token.length });
    return standIn(token);
  });
  try {
    return { top: strictParser.parse(masked).topNode, comments };
  } catch (error) {
    if (error instanceof SyntaxError || error instanceof RangeError) return undefined;
    throw error;
  }
}
