import { WaybillError } from '../core/errors.js';
import { scrub } from '../core/text.js';

export type Env = Readonly<Record<string, string | undefined>>;

export function invalidConfig(
  message: string,
  hint = 'Correct the setting. docs/configuration.md lists them all.',
): WaybillError {
  return new WaybillError('invalid_config', { message, hint });
}

/** An empty variable is usually a secret that failed to be injected, so it is not taken as unset. */
export function variable(env: Env, name: string): string | undefined {
  const value = env[name]?.trim();
  if (value === '') throw invalidConfig(`${name} is set and empty.`, 'Give it a value, or unset it.');
  return value;
}

/** A misspelt variable would otherwise be ignored. */
export function assertNoStray(env: Env, prefix: string, isKnown: (name: string) => boolean): void {
  const stray = Object.keys(env).find(
    (name) => env[name] !== undefined && name.startsWith(prefix) && !isKnown(name),
  );
  if (!stray) return;
  const hint = 'Correct its name, or unset it.';
  throw invalidConfig(`${scrub(stray)} is not a setting that this Waybill knows.`, hint);
}

/** Reports a bad amount or address in a setting as `invalid_config`, whatever code its parser gave. */
export function asSetting<T>(parse: () => T): T {
  try {
    return parse();
  } catch (error) {
    throw error instanceof WaybillError ? invalidConfig(error.message, error.hint) : error;
  }
}
