import { toEventSelector } from 'viem/utils';
import { lazy } from '../../util/lazy.js';
import { movementsIn } from './erc20.js';
import type { Log } from './schemas.js';

// ERC-721, ERC-1155 and Permit2: things of value that no outflow can describe.
const otherProperty = lazy(
  () =>
    new Set<string | undefined>(
      [
        'ApprovalForAll(address,address,bool)',
        'TransferSingle(address,address,address,uint256,uint256)',
        'TransferBatch(address,address,address,uint256[],uint256[])',
        'Approval(address,address,address,uint160,uint48)',
        'Approval(address,address,uint256)',
        'Transfer(address,address,uint256)',
      ].map((event) => toEventSelector(event)),
    ),
);

export function movesOtherProperty(log: Log, sender: string): boolean {
  const [topic, ...parties] = log.topics;
  // The owner comes first, or after an operator in the two events that have four topics and data.
  const owner = parties.length === 3 && log.data.length > 66 ? parties.slice(0, 2) : parties.slice(0, 1);
  return (
    otherProperty().has(topic) &&
    owner.some((party) => party.endsWith(sender.slice(2).toLowerCase())) &&
    movementsIn([log], sender).length === 0
  );
}
