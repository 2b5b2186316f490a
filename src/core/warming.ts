import * as z from 'zod';

// Compiling a schema costs about as much as this many parses, which a short run would never win back.
const COMPILED_AFTER = 200;

const used = new WeakMap<z.ZodType, { uses: number; current: z.ZodType }>();

/** `schema.safeParse`, which gets several times faster once it has been used enough. */
export function parseWarming<T>(schema: z.ZodType<T>, value: unknown): z.ZodSafeParseResult<T> {
  const state = used.get(schema) ?? { uses: 0, current: schema };
  if (state.uses === 0) used.set(schema, state);
  if (++state.uses === COMPILED_AFTER) state.current = z.compile(schema);
  return (state.current as z.ZodType<T>).safeParse(value);
}
