import { formatAmount, totalOf } from '../core/amounts.js';
import { assetKey } from '../core/intent.js';
import type { Effects } from '../policy/evaluate.js';
import type { Risk } from '../policy/kind-rules.js';
import type { Verdict } from '../policy/policy.js';
import { countedAgainst } from '../policy/spending.js';
import { type ConnectToken, reaches } from './connect-token.js';

export const askForConnectToken = (reason: string, rule = 'token'): Verdict => ({
  decision: 'ask',
  rule,
  reason,
});

export const isConnectTokenRule = ({ rule }: Verdict): boolean => rule === 'token' || rule === 'token.budget';

/** Whether a connect token's budget covers a write. `token` is undefined once it is revoked or expired. */
export function judgeBudget(
  token: ConnectToken | undefined,
  effects: Effects,
  risk: Risk,
  spent: (asset: string) => bigint,
): Verdict {
  if (!token?.budget || !reaches(token, effects))
    return askForConnectToken('It was asked for with a connect token that has no budget for it.');
  const over = (reason: string) => askForConnectToken(reason, 'token.budget');
  const { outflows } = effects;
  // Any other write can give away more than its outflows show, so no amount bounds it.
  if (risk !== 'payment' || outflows.some(({ kind }) => kind === 'allowance'))
    return over("A connect token's budget covers plain payments only.");
  for (const { asset, assetName = asset, decimals } of outflows) {
    const bound = token.budget[assetKey(asset)];
    if (bound?.decimals !== decimals) return over(`The connect token has no budget in ${assetName}.`);
    const amount = totalOf(outflows.filter((other) => other.asset === asset));
    const used = countedAgainst(bound.perDay, assetKey(asset), spent);
    if (used + amount <= BigInt(bound.perDay)) continue;
    const show = (baseUnits: bigint | string) => `${formatAmount(baseUnits, decimals)} ${bound.name}`;
    return over(
      `${show(amount)}${asset === 'native' ? ' with the fee' : ''}, on top of ${show(used)} already spent, is above the connect token's budget of ${show(bound.perDay)} in 24 hours.`,
    );
  }
  return { decision: 'allow', rule: 'token.budget' };
}
