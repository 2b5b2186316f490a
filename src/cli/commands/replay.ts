import * as z from 'zod';
import { mainAddress } from '../../core/account.js';
import { Id, TimeArgument } from '../../core/fields.js';
import type { Point } from '../../engine/index.js';
import { stateAt } from '../../queries/audit/state-at.js';
import { replayRequest } from '../../queries/story.js';
import { defineCommand, JournalFile } from '../../tools/commands/command.js';
import {
  fields,
  formatCounts,
  quoted,
  requestLines,
  table,
  transitionLines,
} from '../../tools/commands/render.js';
import type { Lines } from '../../tools/commands/terminal.js';
import { policyLines } from '../render-policy.js';

const SEQUENCE = /^\d{1,15}$/;

const pointOf = (at: string): Point => (SEQUENCE.test(at) ? { seq: Number(at) } : { timeMs: Date.parse(at) });

function stateLines({ view, policy }: Awaited<ReturnType<typeof stateAt>>): Lines {
  const section = (title: string, lines: string[]) =>
    lines.length > 0 ? ['', title, ...lines.map((line) => `  ${line}`)] : [];
  const accounts = view.accounts.map((each) => [each.accountId, mainAddress(each), quoted(each.label)]);
  const lanes = view.lanes.map(({ chain, address, nextNonce, drift }) => [
    chain,
    address,
    `next nonce ${nextNonce}`,
    drift !== undefined && 'drifted',
  ]);
  const spending = view.last24Hours.map(({ chain, address, asset, assetName = asset, spent, perDay }) => [
    chain,
    address,
    `${spent} of ${perDay} ${assetName}`,
  ]);
  const requests = view.requests.map((each) => [each.requestId, each.state, each.preflight.summary]);
  return [
    ...fields([
      ['line', view.seq],
      ['time', view.time],
      ['frozen', view.freeze ? `since ${view.freeze.time} (${view.freeze.cause})` : 'no'],
      ['operators', Object.keys(view.operators).join(', ') || 'none'],
      ['requests', formatCounts(view.requestCounts) || 'none'],
    ]),
    ...section('Policy', policyLines(policy)),
    ...section('Accounts', table(accounts)),
    ...section('Connect tokens', table(view.tokens.map(({ name, status }) => [quoted(name), status]))),
    ...section('Lanes', table(lanes)),
    ...section('Last 24 hours', table(spending)),
    ...section('Open and latest requests', table(requests)),
  ];
}

export const replay = defineCommand({
  path: 'replay',
  summary:
    "Run the journal through the machines, and show one request's story or all state. It contacts nothing and writes nothing.",
  example: 'waybill replay <request-id>',
  input: z.strictObject({
    requestId: Id.optional().describe('Without one, all state is shown.'),
    at: z
      .string()
      .refine(
        (at) => SEQUENCE.test(at) || TimeArgument.safeParse(at).success,
        'is neither a line number nor an ISO time with its zone',
      )
      .optional()
      .describe('Stop at this line, or at this ISO time.'),
    file: JournalFile,
  }),
  positional: ['requestId'],
  run(cli, { requestId, at, file }) {
    const point = at === undefined ? undefined : pointOf(at);
    return cli.readJournal({ file }, async (source) => {
      if (requestId === undefined) {
        const state = await stateAt(source, point);
        const { seq } = state.view;
        cli.terminal.err([
          seq === 0 && 'That is before the first line.',
          point && 'seq' in point && point.seq > seq && `The journal ends at line ${seq}.`,
        ]);
        return { value: state.view, lines: stateLines(state) };
      }
      const value = await replayRequest(source, requestId, point);
      return { value, lines: [...requestLines(value), '', ...transitionLines(value)] };
    });
  },
});
