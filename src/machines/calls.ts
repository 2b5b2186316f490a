import { formatAmount } from '../core/amounts.js';
import { type Intent, NEW_CONTRACT, type Outflow, transfersOf } from '../core/intent.js';
import { defineKind } from './transaction.js';

/** Code may move anything of the signer's, so these are bounded by policy. The coin that is sent must be listed. */
function listsItsValue(intent: Intent): boolean {
  const outflows = transfersOf(intent);
  const { amountBaseUnits, to } = intent.operation;
  return (
    outflows.every(({ from }) => from === intent.lane.signer) &&
    (amountBaseUnits === '0' ||
      to === intent.lane.signer ||
      outflows.some(
        (each) =>
          each.asset === 'native' &&
          each.amountBaseUnits === amountBaseUnits &&
          each.to === (to ?? NEW_CONTRACT),
      ))
  );
}

function grantsWhatIsAsked(intent: Intent): boolean {
  const { asset, spender, amount } = intent.operation;
  const isMirror = (each: Outflow) =>
    intent.concerns?.includes('odd_token') &&
    each.asset !== asset &&
    each.kind === 'allowance' &&
    each.to === spender;
  const outflows = transfersOf(intent).filter((each) => !isMirror(each));
  return (
    outflows.length === (amount === '0' ? 0 : 1) &&
    outflows.every(
      (each) =>
        each.kind === 'allowance' &&
        each.from === intent.lane.signer &&
        each.to === spender &&
        each.asset === asset &&
        formatAmount(each.amountBaseUnits, each.decimals) === amount,
    )
  );
}

export const CALL_MACHINES = [
  defineKind({ name: 'approve', isSound: grantsWhatIsAsked }),
  defineKind({ name: 'contract_call', isSound: listsItsValue }),
  defineKind({ name: 'deploy', isSound: listsItsValue }),
];
