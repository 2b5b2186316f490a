import * as z from 'zod';
import { applyPolicy, wholePolicy } from '../../engine/policies.js';
import { rulesView } from '../../operations/limits-view.js';
import { loosenings } from '../../policy/compare.js';
import type { Policy } from '../../policy/policy.js';
import { defineCommand, OperatorName } from '../command.js';
import { fields } from '../render.js';

export function policyView({ restricted, chains, depths }: Policy) {
  return {
    restricted,
    chains: Object.fromEntries(Object.entries(chains).map(([chain, rules]) => [chain, rulesView(rules)])),
    depths,
  };
}

export function policyLines(policy: Policy): string[] {
  const { restricted, chains, depths } = policyView(policy);
  const listed = (entries: string[] | undefined) => entries && (entries.join(', ') || 'none');
  const sections = Object.keys({ ...chains, ...depths }).flatMap((chain) => {
    const { maxFee, accounts, recipients, assets } = chains[chain] ?? {};
    const bounds = Object.entries(assets ?? {}).flatMap(([asset, { perTransaction, perDay, askAbove }]) => [
      [`assets.${asset}.per_transaction`, perTransaction] as const,
      [`assets.${asset}.per_day`, perDay] as const,
      [`assets.${asset}.ask_above`, askAbove] as const,
    ]);
    const rows = fields([
      ['max_fee', maxFee],
      ['accounts', listed(accounts)],
      ['recipients', listed(recipients)],
      ['assets', listed(assets && Object.keys(assets))],
      ...bounds,
      ['confirmations', depths[chain]?.confirmations],
      ['final_depth', depths[chain]?.finalDepth],
    ]);
    return [chain, ...(rows.length > 0 ? rows : ['no bounds']).map((row) => `  ${row}`)];
  });
  return [
    ...sections,
    restricted.length > 0
      ? `Chains of ${restricted.join(' and ')} with no policy are off.`
      : 'No limits: agents have full authority on every configured chain.',
  ];
}

export const policyCommands = [
  defineCommand({
    path: 'policy show',
    summary: 'Show the policy in force, as the journal has it.',
    example: 'waybill policy show',
    input: z.strictObject({}),
    async run(cli) {
      const { engine } = await cli.open('ignore');
      const [policy, applied] = await engine.ledger.read(
        (state) => [state.policy, state.appliedPolicy] as const,
      );
      return {
        value: { ...policyView(policy), appliedAt: applied?.time, line: applied?.seq },
        lines: [
          applied
            ? `In force since ${applied.time} (line ${applied.seq}):`
            : 'No policy has been applied yet.',
          ...policyLines(policy),
        ],
      };
    },
  }),

  defineCommand({
    path: 'policy apply',
    summary:
      'Journal the configured policy, so that it binds every process. Whatever it leaves out is lifted.',
    example: 'waybill policy apply',
    input: z.strictObject({ operator: OperatorName }),
    async run(cli, input) {
      const policy = wholePolicy(cli.home.settings().policy);
      const session = await cli.open('ignore');
      const loosened = await session.engine.ledger.read((state) => loosenings(state.policy, policy));
      // An agent may have edited the file, so the operator sees what they sign.
      if (loosened.length > 0)
        cli.terminal.err([
          ...policyLines(policy),
          'This loosens the policy in force:',
          ...loosened.map((each) => `  ${each}`),
        ]);
      const operator = loosened.length > 0 ? await cli.operatorIfAny(session, input.operator) : undefined;
      const changed = await applyPolicy(session.engine, session.actor, policy, operator);
      return {
        value: { ...policyView(policy), changed, loosened },
        lines: [changed ? 'Applied:' : 'Already in force:', ...policyLines(policy)],
      };
    },
  }),
];
