import * as z from 'zod';
import { NONE, WHOLE_BALANCE } from '../../core/intent.js';
import { withName } from '../../core/payees.js';
import { abandon, cancel, current, NO_WAIT, type Request, speedUp } from '../../engine/index.js';
import { isSigned } from '../../machines/context.js';
import { spell } from '../../queries/amounts-view.js';
import { defineCommand, flag, OneRequest, OperatorName } from '../../tools/commands/command.js';
import { showRequest, showSent, Wait } from '../../tools/commands/outcome.js';
import { quoted, table } from '../../tools/commands/render.js';
import { Declined } from '../../tools/commands/terminal.js';
import { inWholeUnits } from '../../tools/commands/units.js';
import { cancelTransaction, listTransactions } from '../../tools/requests.js';
import type { Session } from '../../tools/session.js';
import { invoke } from '../../tools/tool.js';

const { accountId, ...filters } = listTransactions.input.shape;
const { maxFee, idempotencyKey } = cancelTransaction.input.shape;

const FeeChange = OneRequest.extend({
  maxFee: maxFee.describe(
    'With its unit. Above the approved ceiling it is a new approval, which passes policy again.',
  ),
  idempotencyKey,
  wait: Wait,
});

async function feeChangeOf({ engine }: Session, input: z.infer<typeof FeeChange>) {
  if (input.maxFee === undefined) return input;
  const { intent } = await current(engine, input.requestId);
  return { ...input, maxFee: inWholeUnits(input.maxFee, engine.driver(intent.chain).info, '--max-fee') };
}

const COLUMNS = ['REQUEST', 'CREATED', 'STATE', 'WHY', 'CHAIN', 'AMOUNT', 'TO', 'KEY'];

function cellsOf(row: Awaited<ReturnType<typeof listTransactions.run>>['transactions'][number]) {
  const { requestId, createdAt, state, waiting, failureCode, chain, assetName, idempotencyKey } = row;
  const { type, asset, amount: asked = WHOLE_BALANCE } = row.operation;
  const amount = asked === WHOLE_BALANCE ? row.amount : asked;
  const sum = amount && (asset ?? assetName) && spell({ amount, asset: asset ?? '', assetName });
  const what = [type !== 'transfer' && type, row.operation.act, sum].filter(Boolean).join(' ');
  const why = waiting ?? failureCode;
  return [
    requestId,
    createdAt,
    state,
    why,
    chain !== NONE && chain,
    what,
    row.to && withName(row.to, row.payee),
    quoted(idempotencyKey),
  ];
}

export const requestsCommands = [
  defineCommand({
    path: 'requests list',
    summary: 'List requests, newest first.',
    example: 'waybill requests list --open',
    input: z.strictObject({
      account: accountId.describe("Only this account's."),
      ...filters,
      chain: filters.chain.describe('Only on this chain, such as eip155:1.'),
    }),
    async run(cli, { account, ...filter }) {
      const session = await cli.open('ignore');
      const value = await invoke(listTransactions, session, { ...filter, accountId: account });
      if (value.nextCursor && !cli.terminal.json)
        cli.terminal.err([`For older requests, add --cursor ${value.nextCursor}`]);
      return { value, lines: table([COLUMNS, ...value.transactions.map(cellsOf)]) };
    },
  }),

  defineCommand({
    path: 'requests show',
    summary: 'Show a request as the journal has it, with who asked and their memo.',
    example: 'waybill requests show <request-id>',
    input: OneRequest,
    positional: ['requestId'],
    async run(cli, { requestId }) {
      const session = await cli.open('ignore');
      return showRequest(session, await current(session.engine, requestId));
    },
  }),

  defineCommand({
    path: 'requests speed-up',
    summary: 'Sign a pending request again, with the same nonce and a higher fee.',
    example: 'waybill requests speed-up <request-id> --max-fee 0.002ETH',
    input: FeeChange,
    positional: ['requestId'],
    async run(cli, input) {
      const session = await cli.open('adopt');
      const change = await feeChangeOf(session, input);
      const request = await speedUp(session.engine, session.actor, change, NO_WAIT);
      return showSent(cli, session, request, input.wait, 'confirmed');
    },
  }),

  defineCommand({
    path: 'requests cancel',
    summary: 'Cancel a request. Once it is signed this sends a rival transaction, which can lose.',
    example: 'waybill requests cancel <request-id> --wait 60',
    input: FeeChange,
    positional: ['requestId'],
    async run(cli, input) {
      const session = await cli.open('read');
      const request = await cancel(session.engine, session.actor, await feeChangeOf(session, input), NO_WAIT);
      return isSigned(request)
        ? showSent(cli, session, request, input.wait, 'cancelled')
        : showRequest(session, request);
    },
  }),

  defineCommand({
    path: 'requests abandon',
    summary:
      'Stop sending a request that not even a cancel can clear, and give its nonce to the next. It can still be mined.',
    example: 'waybill requests abandon <request-id>',
    input: OneRequest.extend({ yes: flag('Do not ask.'), operator: OperatorName }),
    positional: ['requestId'],
    async run(cli, input) {
      const session = await cli.open('read');
      async function confirm(request: Request) {
        const question = 'Abandon it? It can still be paid until another request uses its nonce.';
        if (!(await cli.agrees(input, question, (await showRequest(session, request)).lines)))
          throw new Declined();
        return cli.operatorIfAny(session, input.operator);
      }
      return showRequest(session, await abandon(session.engine, session.actor, input.requestId, confirm));
    },
  }),
];
