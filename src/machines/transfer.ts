import { transfersOf } from '../core/intent.js';
import { defineKind } from './lifecycle.js';

export const transfer = defineKind({
  name: 'transfer',
  isSound(intent) {
    const [outflow, ...others] = transfersOf(intent);
    const { to, asset, amountBaseUnits } = intent.operation;
    return (
      outflow !== undefined &&
      others.length === 0 &&
      outflow.from === intent.lane.signer &&
      outflow.to === to &&
      outflow.asset === asset &&
      outflow.amountBaseUnits === amountBaseUnits
    );
  },
});
