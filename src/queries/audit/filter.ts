import * as z from 'zod';
import { Chain } from '../../chains/names.js';
import { TimeArgument } from '../../core/fields.js';
import { STATES } from '../../machines/states.js';

export const Filter = z.strictObject({
  account: z.string().optional().describe("An account's id, label or address."),
  chain: Chain.optional().describe('Such as base or eip155:8453.'),
  actor: z
    .string()
    .optional()
    .describe(
      "mcp, cli, console, library, token or engine; one with its name, such as mcp:my-client or token:bookkeeper; or an operator's name.",
    ),
  state: z.enum(STATES).optional(),
  since: TimeArgument.optional().describe('At or after this ISO time.'),
  until: TimeArgument.optional().describe('Before this ISO time.'),
});
export type Filter = z.infer<typeof Filter>;

interface Subject {
  time: string;
  actor: string;
  operator?: string;
  accountId?: string;
  address?: string;
  chain?: string;
  state?: string;
}

export function matches({ account, chain, actor, state, since, until }: Filter, subject: Subject): boolean {
  const among = (wanted: string | undefined, ...actual: (string | undefined)[]) =>
    wanted === undefined || actual.some((each) => each?.toLowerCase() === wanted.toLowerCase());
  const connectToken = /^(token:.*?) via /.exec(subject.actor)?.[1];
  const time = Date.parse(subject.time);
  return (
    among(account, subject.accountId, subject.address) &&
    among(chain, subject.chain) &&
    among(actor, subject.actor, subject.actor.split(':')[0], connectToken, subject.operator) &&
    among(state, subject.state) &&
    (since === undefined || time >= Date.parse(since)) &&
    (until === undefined || time < Date.parse(until))
  );
}

/** An audit matches an address itself, since it may be a deleted account's or another wallet's. */
export const isAddress = (account: string): boolean => /^(0x|g1)\w{38,40}$/i.test(account);
