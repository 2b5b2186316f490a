import parseDuration from 'parse-duration';
import * as z from 'zod';
import type { Budget } from '../access/connect-token.js';
import { Chain } from '../chains/names.js';
import { parsePositiveAmount } from '../core/amounts.js';
import { invalidArgument } from '../core/errors.js';
import { AccountName, Amount, TimeArgument } from '../core/fields.js';
import { assetKey } from '../core/intent.js';
import { LIMITS } from '../core/limits.js';
import { accountOf, type ConnectTokenTerms, type Engine, readBalance } from '../engine/index.js';
import { chooseLane } from '../tools/commands/choose.js';
import { flag } from '../tools/commands/command.js';
import { assetAndAmount } from '../tools/commands/units.js';
import type { Session } from '../tools/session.js';

const DURATION = /^(\d+(\.\d+)?[smhdw])+$/;
const LONGEST_MS = 100 * 365 * 86_400_000;

// The operator decides by this name, so it holds nothing invisible.
const TokenName = z
  .string()
  .trim()
  .normalize()
  .min(1)
  .max(LIMITS.tokenNameChars)
  .regex(/^[\p{L}\p{M}\p{N}\p{P}\p{S} ]*$/u, 'must be printable text');

export const Terms = z.strictObject({
  name: TokenName.describe('Who it is for. Requests, idempotency keys and spending belong to the name.'),
  readOnly: flag('It neither sees nor calls tools that write.'),
  account: AccountName.optional().describe('The only account that it may use.'),
  chain: Chain.optional().describe('The only chain that it may use, such as base or eip155:8453.'),
  expires: z.string().max(40).optional().describe('After a time such as 12h or 30d, or at an ISO time.'),
  budget: z
    .array(Amount)
    .max(LIMITS.movementsPerCall)
    .optional()
    .describe(
      'What it may pay unasked in any 24 hours, such as 0.05ETH or 100USDC. Fees count in the native coin.',
    ),
});

function expiryOf(text: string, nowMs: number): string {
  const at = DURATION.test(text)
    ? nowMs + (parseDuration(text) ?? Number.NaN)
    : Date.parse(TimeArgument.safeParse(text).data ?? '');
  if (at > nowMs && at - nowMs <= LONGEST_MS) return new Date(at).toISOString();
  throw invalidArgument(
    '--expires is not a time in the next 100 years.',
    'Write it as 90m, 12h, 30d or an ISO time with its zone, such as 2030-03-01T09:30:00Z.',
  );
}

async function budgetOf(engine: Engine, accountId: string, chain: string, amounts: string[]) {
  const { info } = engine.driver(chain);
  const budget: Budget = {};
  for (const text of amounts) {
    const { asset, amount } = assetAndAmount(text, undefined, info, '--budget');
    const named = info.tokens?.find(({ name }) => name === asset);
    const decimals = named
      ? (named.decimals ?? (await readBalance(engine, accountId, chain, asset)).decimals)
      : info.native.decimals;
    const [key, name] = [assetKey(named?.address ?? asset), named?.name ?? info.native.symbol];
    if (budget[key]) throw invalidArgument(`--budget gives ${name} twice.`, 'Give each asset once.');
    budget[key] = { name, decimals, perDay: `${parsePositiveAmount(amount, decimals, '--budget')}` };
  }
  if (budget.native) return budget;
  throw invalidArgument(
    `Fees count against a budget, and this one has no ${info.native.symbol} for them.`,
    `Add one, such as --budget 0.01${info.native.symbol}.`,
  );
}

/** A budget is for one account on one chain, so it binds the token to both. */
export async function termsOf(session: Session, input: z.output<typeof Terms>): Promise<ConnectTokenTerms> {
  const { engine } = session;
  const { name, readOnly, expires, budget } = input;
  if (budget && readOnly)
    throw invalidArgument('A read-only token cannot spend a budget.', 'Leave out one of the two.');
  const expiresAt = expires === undefined ? undefined : expiryOf(expires, engine.clock.now());
  const lane = budget && (await chooseLane(session, input));
  const given = lane?.accountId ?? input.account;
  const account = given === undefined ? undefined : await engine.read((state) => accountOf(state, given));
  return {
    name,
    readOnly,
    accountId: account?.accountId,
    chain: lane?.chain ?? input.chain ?? account?.binding?.chain,
    expiresAt,
    budget: budget && lane && (await budgetOf(engine, lane.accountId, lane.chain, budget)),
  };
}
