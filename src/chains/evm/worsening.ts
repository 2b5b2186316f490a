import { formatAmount, totalOf } from '../../core/amounts.js';
import { WaybillError } from '../../core/errors.js';
import type { Inflow, Intent, Outflow } from '../../core/intent.js';
import { ASK_AGAIN, NOTHING_SIGNED } from '../../core/next-step.js';
import { NodeFault } from '../rpc/faults.js';
import { UNKNOWN } from './flows.js';
import type { DryRun } from './kinds.js';
import { formatSum } from './tokens.js';

/** A tolerance counts with its transfer. What is burnt counts with what no log explains, as interest shifts the split. */
const keyOf = (flow: Inflow | Outflow) =>
  `${'kind' in flow && flow.kind === 'allowance'} ${flow.asset} ${flow.to.replace(/^0x0+$/, UNKNOWN)}`;

const amountIn = (flows: readonly (Inflow | Outflow)[], like: Inflow | Outflow) =>
  totalOf(flows.filter((flow) => keyOf(flow) === keyOf(like)));

function changed(what: string): WaybillError {
  return new WaybillError('effects_changed', {
    message: `The transaction no longer does what was approved: ${what}.`,
    hint: [NOTHING_SIGNED, ASK_AGAIN, 'What it does has changed, so check that again.'],
  });
}

/** Throws if more would leave, or less would arrive, than the intent says. */
export function assertNoWorse(approved: Intent, now: DryRun): void {
  const concern = now.concerns?.find((each) => !approved.concerns?.includes(each));
  if (concern === 'contract_recipient') throw contractRecipient(approved.operation.to ?? '');
  if (concern) throw changed('the token has begun to behave oddly');
  if (approved.completeness === 'complete') {
    if (now.isBlind) throw new NodeFault('it does not run eth_simulateV1, on which the approval rests');
    if (now.gasUsed && now.completeness === 'partial')
      throw changed('it moves something that cannot be listed');
  }
  const compared = (flow: Inflow | Outflow, is: bigint, was: bigint) =>
    `${formatSum(flow, is)}, and not ${formatAmount(was, flow.decimals)}`;
  for (const outflow of now.outflows) {
    const [is, was] = [amountIn(now.outflows, outflow), amountIn(approved.outflows, outflow)];
    if (is > was) throw changed(`its ${outflow.kind} to ${outflow.to} is of ${compared(outflow, is, was)}`);
  }
  // Only a full run shows what arrives.
  for (const inflow of (now.gasUsed && approved.inflows) || []) {
    const is = amountIn(now.inflows, inflow);
    const was = BigInt(inflow.leastBaseUnits ?? inflow.amountBaseUnits);
    if (is < was) throw changed(`${inflow.to} gets ${compared(inflow, is, was)}`);
  }
}

export function contractRecipient(to: string): WaybillError {
  return new WaybillError('contract_recipient', {
    message: `${to} is a contract, and the policy does not list it as a recipient.`,
    hint: 'Check the recipient. A wallet such as a Safe can be listed under `contract_recipients` in the policy, which shuts out nobody else. Where the home has an operator, they can approve the payment instead.',
  });
}
