import type { Env } from '../config/invalid.js';
import { relaySettings } from '../config/serving.js';
import { relay } from '../mcp/relay.js';
import { EXIT } from '../tools/commands/exit.js';

export async function runRelay(env: Env): Promise<number> {
  await relay(relaySettings(env), { input: process.stdin, output: process.stdout });
  return EXIT.done;
}
