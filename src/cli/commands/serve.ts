import * as z from 'zod';
import { DEFAULT_TOOLSETS, loadToolsets, TOOLSETS } from '../../app/toolsets.js';
import { ExposureFlags, exposureOf } from '../../config/exposure.js';
import { DEFAULT_PORT, HTTP_LIMITS } from '../../config/http-limits.js';
import { portIn, relaySettings } from '../../config/serving.js';
import { invalidArgument } from '../../core/errors.js';
import { defineCommand, flag } from '../../tools/commands/command.js';
import { EXIT } from '../../tools/commands/exit.js';
import { serve, serveOnPort, takeStreams } from '../serve.js';

export const toolsetNames = (list: string) => list.split(',').map((name) => name.trim());

export const toolsFlag = (byDefault: readonly string[]) =>
  z
    .string()
    .refine(
      (list) => toolsetNames(list).every((name) => TOOLSETS.some((known) => known === name)),
      `must be among ${TOOLSETS.join(', ')}`,
    )
    .default(byDefault.join(','))
    .describe(`Toolsets, separated by commas: ${TOOLSETS.join(', ')}.`);

export const serveCommands = [
  defineCommand({
    path: 'mcp',
    summary: 'Serve the tools to one MCP client on stdio.',
    example: 'waybill mcp --tools wallet',
    input: z.strictObject({
      tools: toolsFlag(DEFAULT_TOOLSETS),
      ephemeral: flag('With --tools swap: open no vault and write no files. Plans are forgotten at exit.'),
    }),
    async run(cli, { tools, ephemeral }) {
      const toolsets = await loadToolsets(toolsetNames(tools));
      if (ephemeral && !toolsets.every(({ mayBeEphemeral }) => mayBeEphemeral)) {
        throw invalidArgument(
          '--ephemeral serves only --tools swap: any other toolset would lose keys and payments at exit.',
          'Add --tools swap, or leave out --ephemeral.',
        );
      }
      return serve(cli, toolsets, ephemeral);
    },
  }),

  defineCommand({
    path: 'serve',
    summary:
      "Serve the tools over HTTP to agents that hold a connect token, and the operator's console. By default it stays on loopback.",
    example: 'waybill serve --tools node,requests',
    input: z.strictObject({
      port: z
        .int()
        .min(0)
        .max(65_535)
        .optional()
        .describe(`0 takes a free one. Default: CITRATE_NODE_MCP_PORT, or ${DEFAULT_PORT}.`),
      ...ExposureFlags.shape,
      tools: toolsFlag(['node']),
      rateLimit: z
        .int()
        .min(1)
        .max(1_000_000)
        .default(HTTP_LIMITS.requestsPerMinute)
        .describe('Requests a minute, for each token.'),
    }),
    async run(cli, { port = portIn(cli.env), tools, rateLimit, ...flags }) {
      const exposure = exposureOf({ ...flags, publicUrl: flags.publicUrl ?? cli.home.settings().publicUrl });
      return serveOnPort(cli, toolsetNames(tools), { port, exposure, requestsPerMinute: rateLimit });
    },
  }),

  defineCommand({
    path: 'relay',
    summary: 'Connect a stdio client to `waybill serve` at WAYBILL_URL, with the token in WAYBILL_TOKEN.',
    example: 'waybill relay',
    input: z.strictObject({}),
    async run(cli) {
      await (await import('../../mcp/relay.js')).relay(relaySettings(cli.env), takeStreams(cli));
      return EXIT.done;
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
      "Run a throwaway chain with a funded account, a practice token and a toy market, and print an MCP client's configuration for them.",
    example: 'waybill dev',
    input: z.strictObject({}),
    run: async (cli) => (await import('../sandbox/dev.js')).runDev(cli),
  }),
];
