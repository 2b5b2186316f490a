import { invalidConfig } from './invalid.js';
import { RpcUrl } from './schema.js';

export function urlOf(name: string, text: string): URL {
  if (!RpcUrl.safeParse(text).success) throw invalidConfig(`${name} is not an http or https URL.`);
  return new URL(text);
}
