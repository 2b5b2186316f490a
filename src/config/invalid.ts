import { WaybillError } from '../core/errors.js';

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
