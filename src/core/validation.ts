import type * as z from 'zod';
import { toDotPath } from 'zod/v4/core';
import { scrub } from './text.js';

/** A URL written in the place of a name may hold a key. */
const withoutUrl = (key: PropertyKey) => (typeof key === 'string' ? key.replace(/:\/\/.*/s, '://…') : key);

/** Names the first fault and where it is. It never quotes a value, which may be a misplaced secret. */
export function describeIssue(
  { issues: [issue] }: z.ZodError,
  name = (path: PropertyKey[]) => toDotPath(path),
): string {
  if (!issue) return 'is not valid';
  const place = (path: PropertyKey[]) => scrub(name(path.map(withoutUrl)));
  if (issue.code === 'unrecognized_keys')
    return `${place([...issue.path, issue.keys[0] ?? ''])} is not known`;
  const where = place(issue.path) || 'the input';
  if (issue.code === 'invalid_key') return `${where}: ${issue.issues[0]?.message}`;
  return /received undefined$/.test(issue.message) ? `${where} is missing` : `${where}: ${issue.message}`;
}
