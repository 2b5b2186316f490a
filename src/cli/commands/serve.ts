import * as z from 'zod';
import { WaybillError } from '../../core/errors.js';
import { DEFAULT_TOOLSETS, TOOLSETS } from '../../operations/catalogue.js';
import { defineCommand, flag } from '../command.js';
import { serve } from '../serve.js';

const names = (list: string) => list.split(',').map((name) => name.trim());

export const serveCommands = [
  defineCommand({
    path: 'mcp',
    summary: 'Serve the tools to one MCP client on stdio.',
    example: 'waybill mcp --tools wallet',
    input: z.strictObject({
      tools: z
        .string()
        .refine(
          (list) => names(list).every((name) => TOOLSETS.some((known) => known === name)),
          `must be among ${TOOLSETS.join(', ')}`,
        )
        .default(DEFAULT_TOOLSETS.join(','))
        .describe(`Toolsets, separated by commas: ${TOOLSETS.join(', ')}.`),
      ephemeral: flag('With --tools swap: open no vault and write no files. Plans are forgotten at exit.'),
    }),
    async run(cli, { tools, ephemeral }) {
      if (ephemeral && names(tools).some((name) => name !== 'swap')) {
        throw new WaybillError('invalid_argument', {
          message:
            '--ephemeral serves only --tools swap: any other toolset would lose keys and payments at exit.',
          hint: 'Add --tools swap, or leave out --ephemeral.',
        });
      }
      return serve(cli, names(tools), { ephemeral });
    },
  }),

  defineCommand({
    path: 'demo',
    summary:
      'Pay on a throwaway chain, kill the server as the transaction leaves, retry, and see one payment.',
    example: 'waybill demo',
    input: z.strictObject({}),
    run: async (cli) => (await import('../sandbox/demo.js')).runDemo(cli),
  }),

  defineCommand({
    path: 'dev',
    summary:
      "Keep a throwaway chain and a funded account running, and print an MCP client's configuration for them.",
    example: 'waybill dev',
    input: z.strictObject({}),
    run: async (cli) => (await import('../sandbox/dev.js')).runDev(cli),
  }),
];
