import { hash } from 'node:crypto';
import { configure } from 'safe-stable-stringify';
import { invariant } from './errors.js';

export function sha256(data: string | Uint8Array): string {
  return hash('sha256', data, 'hex');
}

// RFC 8785 refuses a lone surrogate, which JSON escapes.
const HALF_A_CHARACTER = /(?<!\\)(?:\\\\)*\\ud[89a-f]/;

const canonicalize = configure({ strict: true, bigint: false });

/** RFC 8785, so that an auditor can recompute a digest in any language. */
export function canonicalJson(value: unknown): string {
  const text = canonicalize(value);
  invariant(text !== undefined, 'the value has a JSON form');
  invariant(!(text.includes('\\ud') && HALF_A_CHARACTER.test(text)), 'the value is Unicode');
  return text;
}

/** The domain keeps a signature over one sort of digest from passing as another. */
export function digestOf(
  domain: 'intent' | 'ceiling' | 'act' | 'request' | 'passkey',
  value: unknown,
): string {
  return `sha256:${sha256(canonicalJson({ domain: `waybill/${domain}/1`, value }))}`;
}
