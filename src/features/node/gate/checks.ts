import * as z from 'zod';

export type CheckId = z.infer<typeof CheckId>;

export const CheckId = z.enum(['forge_tests', 'slither', 'aderyn', 'medusa', 'fork_dry_run']);

export const DEFAULT_CHECKS: readonly CheckId[] = ['forge_tests', 'fork_dry_run'];
