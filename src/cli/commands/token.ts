import { join } from 'shlex';
import * as z from 'zod';
import { DEFAULT_TOOLSETS } from '../../app/toolsets.js';
import { DEFAULT_PORT, mcpUrl } from '../../config/http-limits.js';
import { portIn } from '../../config/serving.js';
import { namespaceOf } from '../../core/chain.js';
import { counted } from '../../core/text.js';
import {
  assertIssuable,
  type ConnectTokenTerms,
  createConnectToken,
  revokeConnectToken,
} from '../../engine/index.js';
import {
  type ConnectTokenView,
  connectTokensView,
  connectTokenView,
} from '../../queries/connect-tokens-view.js';
import { defineCommand, flag, OperatorName } from '../../tools/commands/command.js';
import { unlessWaiting } from '../../tools/commands/decide.js';
import { table } from '../../tools/commands/render.js';
import { obstaclesTo } from '../budget-set-up.js';
import { Terms, termsOf } from '../token-terms.js';

function clientsFor(token: string, url: string) {
  const env = { WAYBILL_TOKEN: token, WAYBILL_URL: url };
  const add = ['claude', 'mcp', 'add', 'waybill'];
  const variables = Object.entries(env).flatMap(([name, value]) => ['--env', `${name}=${value}`]);
  return {
    http: join([...add, '--transport', 'http', url, '--header', `Authorization: Bearer ${token}`]),
    relay: join([...add, ...variables, '--', 'waybill', 'relay']),
    config: { mcpServers: { waybill: { command: 'waybill', args: ['relay'], env } } },
  };
}

/** The default toolset of `serve` can pay only in the coin, and only on an EVM chain. */
function serveCommandFor({ chain, budget }: ConnectTokenTerms, port: number): string {
  const isGno = chain !== undefined && namespaceOf(chain) === 'gno';
  const tools = isGno ? ['--tools', 'gno,requests'] : budget ? ['--tools', DEFAULT_TOOLSETS.join(',')] : [];
  return ['waybill serve', ...tools, ...(port === DEFAULT_PORT ? [] : ['--port', port])].join(' ');
}

function accessOf({ readOnly, budget }: ConnectTokenView): string {
  if (readOnly) return 'reads only';
  const left = budget?.map(({ remaining, perDay, assetName }) => `${remaining} of ${perDay} ${assetName}`);
  return left ? `may pay ${left.join(' and ')} a day unasked` : 'asks for every write';
}

export const tokenCommands = [
  defineCommand({
    path: 'token create',
    summary: 'Make a connect token for `waybill serve`, and show it once with commands for its client.',
    example: 'waybill token create bookkeeper --budget 0.05ETH --expires 30d',
    input: Terms.extend({
      port: z
        .int()
        .min(1)
        .max(65_535)
        .optional()
        .describe(
          `The port to write in the client commands. It does not restrict the token. Default: CITRATE_NODE_MCP_PORT, or ${DEFAULT_PORT}.`,
        ),
      operator: OperatorName,
    }),
    positional: ['name'],
    async run(cli, input) {
      const session = await cli.open('read');
      const { engine, actor } = session;
      const port = input.port ?? portIn(cli.env);
      const { publicUrl } = cli.home.settings();
      const url = publicUrl && input.port === undefined ? `${publicUrl}/mcp` : mcpUrl(port);
      const terms = await termsOf(session, input);
      await engine.read((state) => assertIssuable(engine, state, terms, engine.clock.now()));
      const operator = await cli.operatorIfAny(session, input.operator);
      const {
        token: issued,
        bearer: token,
        waiting,
      } = await createConnectToken(engine, actor, terms, operator);
      const now = engine.clock.now();
      const view = await engine.read((state) =>
        connectTokenView(
          state,
          { token: issued, sealedHash: '', createdAt: new Date(now).toISOString() },
          now,
        ),
      );
      const obstacles = await engine.read((state) => obstaclesTo(terms, state));
      cli.terminal.err([
        !operator &&
          !terms.readOnly &&
          `This home has no operator, so nobody can approve this token's requests${terms.budget ? ' beyond its budget' : ''}. See \`waybill operator init\`.`,
        ...obstacles,
        obstacles.length > 0 && 'To change the policy, edit config.toml and run `waybill policy apply`.',
      ]);
      const serve = serveCommandFor(terms, port);
      const clients = clientsFor(token, url);
      return unlessWaiting(cli, waiting, {
        value: { ...view, ...(waiting && { status: 'waiting' }), token, url, serve, clients, obstacles },
        lines: [
          `${view.name} ${accessOf(view)}${view.expiresAt ? `, until ${view.expiresAt}` : ''}. Its token is not shown again:`,
          `  ${token}`,
          'Start the server:',
          `  ${serve}`,
          'For Claude Code, through the relay, which checks who owns the port:',
          `  ${clients.relay}`,
          'Or straight over HTTP:',
          `  ${clients.http}`,
          'For a client with a JSON configuration:',
          `  ${JSON.stringify(clients.config)}`,
        ],
      });
    },
  }),

  defineCommand({
    path: 'token list',
    summary: 'List connect tokens, with what is left of their budgets.',
    example: 'waybill token list',
    input: z.strictObject({ all: flag('Include revoked ones.') }),
    async run(cli, { all }) {
      const { engine } = await cli.open('ignore');
      const tokens = (await engine.read((state) => connectTokensView(state, engine.clock.now()))).filter(
        ({ status }) => all || status !== 'revoked',
      );
      const rows = tokens.map((each) => [
        each.name,
        each.status,
        each.accountId ?? 'any',
        each.chain ?? 'any',
        each.expiresAt ?? 'never',
        each.pending,
        accessOf(each),
      ]);
      return {
        value: { tokens },
        lines:
          rows.length > 0
            ? table([['NAME', 'STATUS', 'ACCOUNT', 'CHAIN', 'EXPIRES', 'PENDING', 'ACCESS'], ...rows])
            : ['There are no connect tokens. Make one with `waybill token create`.'],
      };
    },
  }),

  defineCommand({
    path: 'token revoke',
    summary: 'Refuse a connect token from now on, in every process, and reject its pending requests.',
    example: 'waybill token revoke bookkeeper',
    input: z.strictObject({ name: z.string().trim().normalize().describe('As `token list` shows it.') }),
    positional: ['name'],
    async run(cli, { name }) {
      // Like a freeze, this must work when config.toml is broken.
      const { engine, actor } = await cli.open('ignore');
      const { rejected, underway } = await revokeConnectToken(engine, actor, name);
      return {
        value: { name, revoked: true, rejectedRequests: rejected, requestsUnderway: underway },
        lines: [
          `Revoked ${name}, and rejected ${counted(rejected.length, 'pending request')}.`,
          underway.length > 0 && 'These are already under way, and carry on unless they are cancelled:',
          ...underway,
        ],
      };
    },
  }),
];
