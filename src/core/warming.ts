import * as z from 'zod';

// Compiling a schema costs about as much as this many parses, which a short journal would never win back.
const COMPILED_AFTER = 1000;

/** `schema.safeParse`, which gets several times faster once it has been used enough. */
export function warmingParser<Schema extends z.ZodType>(schema: Schema) {
  let [current, uses] = [schema, 0];
  return (value: unknown) => {
    if (++uses === COMPILED_AFTER) current = z.compile(schema);
    return current.safeParse(value);
  };
}
