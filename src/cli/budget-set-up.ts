import { mainAddress } from '../core/account.js';
import { formatAmount } from '../core/amounts.js';
import { accountOf, type ConnectTokenTerms, type State } from '../engine/index.js';
import { isChainOn } from '../policy/policy.js';

/** Which of the policy's rules on chains, accounts, recipients and assets would keep a connect token from spending its budget unasked. Policy is judged first. */
export function obstaclesTo(
  { budget, chain = '', accountId = '' }: ConnectTokenTerms,
  state: State,
): string[] {
  if (!budget) return [];
  if (!isChainOn(state.policy, chain)) return [`The policy turns ${chain} off. Add [policy."${chain}"].`];
  const { assets, accounts, recipients } = state.policy.chains[chain] ?? {};
  const names = [accountId, mainAddress(accountOf(state, accountId))?.toLowerCase()];
  const barsAccount = accounts && !accounts.some((each) => names.includes(each));
  // Beside a token, the coin's budget is for fees, which need no entry in `assets`.
  const paidIn = Object.entries(budget).filter(([key], _index, all) => key !== 'native' || all.length === 1);
  const ofAssets = paidIn.flatMap(([key, { name, perDay, decimals }]) => {
    const table = `[policy."${chain}".assets.${key === 'native' ? key : name}]`;
    const bounds = assets?.[key];
    if (assets && !bounds) return `The policy refuses ${name}. Add ${table}.`;
    const isLower = (bound: string | undefined): bound is string =>
      bound !== undefined && BigInt(bound) < BigInt(perDay);
    const { perDay: daily, perTransaction, askAbove } = bounds ?? {};
    return [
      isLower(daily)
        ? `The policy allows only ${formatAmount(daily, decimals)} ${name} a day. Raise per_day in ${table}.`
        : [],
      isLower(perTransaction)
        ? `The policy allows only ${formatAmount(perTransaction, decimals)} ${name} in one payment, by per_transaction in ${table}.`
        : [],
      isLower(askAbove)
        ? `A payment above ${formatAmount(askAbove, decimals)} ${name} still waits for the operator, by ask_above in ${table}.`
        : [],
    ].flat();
  });
  return [
    ...(barsAccount
      ? [`The policy does not list this account. Add it to accounts in [policy."${chain}"].`]
      : []),
    ...(recipients ? [`It can pay only the recipients that [policy."${chain}"] lists.`] : []),
    ...ofAssets,
  ];
}
