import type { Command } from '../command.js';
import { accountCommands } from './account.js';
import { journalCommands } from './journal.js';
import { policyCommands } from './policy.js';
import { replay } from './replay.js';
import { requestsCommands } from './requests.js';
import { serveCommands } from './serve.js';
import { accountSync } from './sync.js';
import { transferCommands } from './transfer.js';

/** In the order in which help lists them. */
export const COMMANDS: readonly Command[] = [
  ...serveCommands,
  ...accountCommands,
  accountSync,
  ...transferCommands,
  ...requestsCommands,
  ...policyCommands,
  replay,
  ...journalCommands,
];
