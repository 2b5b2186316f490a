import * as z from 'zod';
import { AccountAndChain } from '../../../tools/commands/choose.js';
import { defineCommand } from '../../../tools/commands/command.js';
import { SendFlags, send, WriteFlags } from '../../../tools/commands/send.js';
import { Trade, tradeOn } from './trade.js';

export const swapSend = defineCommand({
  path: 'swap send',
  summary: 'Simulate a swap from an account, ask, run its steps and wait for its outcome.',
  example: 'waybill swap send --amount 200USDC --for native --idempotency-key top-up-3',
  input: z.strictObject({ ...AccountAndChain, ...Trade.shape, ...WriteFlags, ...SendFlags }),
  run: (cli, input) =>
    send(cli, input, (info) => ({
      type: 'swap',
      ...tradeOn(info, input),
      slippageBps: `${input.slippageBps}`,
    })),
});
