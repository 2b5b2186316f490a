import * as z from 'zod';

const MAX_PATH_CHARS = 256;

const pathSchema = (pattern: RegExp, example: string) =>
  z
    .string()
    .max(MAX_PATH_CHARS)
    .regex(pattern, `must be a path such as ${example}`)
    .refine(
      (path) => path.split('/').every((part) => !/^\.{0,2}$/.test(part)),
      'must have no empty, "." or ".." part',
    );

export const RealmPath = pathSchema(/^gno\.land\/r\/[a-z0-9_\-/.]+$/, 'gno.land/r/demo/counter');

/** A realm or a pure package, but not the standard library. */
export const PackagePath = pathSchema(
  /^gno\.land\/[rp]\/[a-z0-9_\-/.]+$/,
  'gno.land/r/demo/counter or gno.land/p/demo/avl',
);
