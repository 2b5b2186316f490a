import * as z from 'zod';
import { scrub } from './text.js';

/** Names the first fault and where it is. It never quotes a value, which may be a misplaced secret. */
export function describeIssue(
  { issues: [issue] }: z.ZodError,
  name = (path: PropertyKey[]) => z.core.toDotPath(path),
): string {
  if (!issue) return 'is not valid';
  if (issue.code === 'unrecognized_keys')
    return `${scrub(name([...issue.path, issue.keys[0] ?? '']))} is not known`;
  const where = scrub(name(issue.path)) || 'the input';
  if (issue.code === 'invalid_key') return `${where}: ${issue.issues[0]?.message}`;
  return /received undefined$/.test(issue.message) ? `${where} is missing` : `${where}: ${issue.message}`;
}
