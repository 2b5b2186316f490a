import type { Command } from '../command.js';
import { accountCommands } from './account.js';
import { auditCommands } from './audit.js';
import { decisionCommands } from './decisions.js';
import { faucetCommands } from './faucet.js';
import { freezeCommands } from './freeze.js';
import { gateCommands } from './gate.js';
import { gnoCommands } from './gno.js';
import { gnoProfileCommands } from './gno-profile.js';
import { gnoToolCommands } from './gno-tools.js';
import { journalCommands } from './journal.js';
import { operatorCommands } from './operator.js';
import { policyCommands } from './policy.js';
import { replay } from './replay.js';
import { requestsCommands } from './requests.js';
import { serveCommands } from './serve.js';
import { swapPlanCommands } from './swap-plans.js';
import { swapSend } from './swap-send.js';
import { accountSync } from './sync.js';
import { tokenCommands } from './token.js';
import { transferCommands } from './transfer.js';
import { upkeepCommands } from './upkeep.js';

/** In the order in which help lists them. */
export const COMMANDS: readonly Command[] = [
  ...serveCommands,
  ...accountCommands,
  accountSync,
  ...transferCommands,
  swapSend,
  ...swapPlanCommands,
  ...requestsCommands,
  ...decisionCommands,
  ...faucetCommands,
  ...freezeCommands,
  ...policyCommands,
  ...gateCommands,
  ...operatorCommands,
  ...tokenCommands,
  replay,
  ...journalCommands,
  ...auditCommands,
  ...upkeepCommands,
  ...gnoCommands,
  ...gnoProfileCommands,
  ...gnoToolCommands,
];
