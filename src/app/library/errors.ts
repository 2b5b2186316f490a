import { toWaybillError } from '../../core/errors.js';

/** Logs and agent frameworks show only an error's message, so the library puts the hint there too. */
export function throwWithHint(thrown: unknown): never {
  const error = toWaybillError(thrown);
  throw error.with({ message: `${error.message} ${error.hint}` });
}

type Async = (...args: never[]) => Promise<unknown>;

export const throwingWithHints = <Methods extends Record<string, Async>>(methods: Methods): Methods =>
  Object.fromEntries(
    Object.entries(methods).map(([name, method]) => [
      name,
      (...args: never[]) => method(...args).catch(throwWithHint),
    ]),
  ) as Methods;
