import { type Env, variable } from '../../../config/invalid.js';

export const MAX_KEYS_VARIABLE = 'GNOMCP_AGENT_MAX_KEYS';
const DEFAULT = 5;

/** How many keys an agent may generate. The caller decides whether a bad value stops it. */
export function maxKeysIn(env: Env, onFault: (fault: string, fallback: number) => void): number {
  const text = variable(env, MAX_KEYS_VARIABLE);
  if (text === undefined || /^[1-9]\d{0,3}$/.test(text)) return Number(text ?? DEFAULT);
  onFault(`${MAX_KEYS_VARIABLE} is not a number from 1 to 9999`, DEFAULT);
  return DEFAULT;
}
