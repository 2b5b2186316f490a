import { formatAmount } from '../core/amounts.js';
import { transfersOf } from '../core/intent.js';
import { defineKind } from './transaction.js';

export const transfer = defineKind({
  name: 'transfer',
  isSound(intent) {
    const [outflow, ...others] = transfersOf(intent);
    const { to, asset, amount, amountBaseUnits } = intent.operation;
    return (
      outflow?.kind === 'transfer' &&
      // A token may charge a tax on top of the amount, or round it. Only an odd one may move another asset.
      others.every(
        (other) =>
          asset !== 'native' &&
          (other.asset === asset || intent.concerns?.includes('odd_token')) &&
          (other.kind === 'transfer' || other.kind === 'tolerance'),
      ) &&
      outflow.from === intent.lane.signer &&
      outflow.to === to &&
      outflow.asset === asset &&
      // A token's operation has no base units, since its decimals come from the chain.
      (amountBaseUnits === undefined
        ? formatAmount(outflow.amountBaseUnits, outflow.decimals) === amount
        : outflow.amountBaseUnits === amountBaseUnits)
    );
  },
});
