import * as z from 'zod';
import { accountOf, addressOn, giveGrant, revokeGrants } from '../../../engine/index.js';
import { AccountAndChain, chooseLane } from '../../../tools/commands/choose.js';
import { defineCommand, OperatorName } from '../../../tools/commands/command.js';
import { table } from '../../../tools/commands/render.js';
import { faucetGrant, nextEligibleAt } from '../tools/faucet.js';

function partsOf(grant: string) {
  const [, chain = '', address = ''] = grant.split(' ');
  return { chain, address };
}

export const faucetCommands = [
  defineCommand({
    path: 'faucet grant',
    summary:
      "Let faucet_request ask for an account once in 24 hours, for a READY deploy that it cannot pay for. Reads: the operator's passphrase.",
    example: 'waybill faucet grant',
    input: z.strictObject({ ...AccountAndChain, operator: OperatorName }),
    async run(cli, input) {
      const session = await cli.open('read');
      const { engine, actor } = session;
      const { accountId, chain } = await chooseLane(session, input);
      const { info } = engine.driver(chain);
      const address = await engine.read((state) => addressOn(accountOf(state, accountId), info));
      const operator = await cli.operatorIfAny(session, input.operator);
      await giveGrant(engine, actor, faucetGrant(chain, address), operator);
      cli.terminal.err([
        !session.services?.faucetOn(chain) &&
          `No faucet is configured here for ${chain}. The server needs faucet.url or CITRATE_FAUCET_URL.`,
      ]);
      return {
        value: { granted: true, accountId, chain, address },
        lines: [`Agents may ask the faucet of ${chain} to fund ${address}, once in 24 hours.`],
      };
    },
  }),

  defineCommand({
    path: 'faucet revoke',
    summary: 'Take back faucet grants: all of them, unless an account or a chain is named.',
    example: 'waybill faucet revoke',
    input: z.strictObject({
      account: AccountAndChain.account.describe("Only this account's."),
      chain: AccountAndChain.chain.describe('Only on this chain.'),
    }),
    async run(cli, { account, chain }) {
      // This must work even when config.toml is broken.
      const { engine, actor } = await cli.open('ignore');
      const owned = await engine.read((state) =>
        account === undefined ? undefined : Object.values(accountOf(state, account).addresses),
      );
      const grants = await revokeGrants(engine, actor, (grant) => {
        const given = partsOf(grant);
        const isOwned = owned?.some((address) => address.toLowerCase() === given.address) ?? true;
        return isOwned && (chain ?? given.chain) === given.chain;
      });
      const revoked = grants.map(partsOf);
      const lines = revoked.map((each) => `Revoked the grant for ${each.address} on ${each.chain}.`);
      return { value: { revoked }, lines: lines.length > 0 ? lines : ['There was no such grant.'] };
    },
  }),

  defineCommand({
    path: 'faucet list',
    summary: 'List the faucet grants, and when each can next be used.',
    example: 'waybill faucet list',
    input: z.strictObject({}),
    async run(cli) {
      const { engine } = await cli.open('ignore');
      const grants = await engine.read((state) =>
        [...state.grants].map((grant) => {
          const at = nextEligibleAt(state, grant, engine.clock.now());
          return { ...partsOf(grant), nextEligibleAt: at === undefined ? null : new Date(at).toISOString() };
        }),
      );
      const rows = grants.map((each) => [each.chain, each.address, each.nextEligibleAt ?? 'now']);
      return {
        value: { grants },
        lines: rows.length > 0 ? table([['CHAIN', 'ADDRESS', 'NEXT'], ...rows]) : ['The faucet is off.'],
      };
    },
  }),
];
