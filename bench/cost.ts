import {
  callsAwaitingFinality,
  callsForOnePayment,
  callsWhileRefused,
  confirmationDelayMs,
  requestsWhilePending,
} from './support/costs.js';
import { figure, type Measure, type Row } from './support/measure.js';
import { NETWORKS } from './support/timed-chain.js';

export const measure: Measure = async () => {
  const rows: Row[] = [];
  const { ethereum, base, arbitrum } = NETWORKS;
  for (const network of [ethereum, base, arbitrum]) {
    const [coin, token] = [await callsForOnePayment(network), await callsForOnePayment(network, 'USDC')];
    rows.push({
      measure: `Calls for one payment on ${network.name}, from simulation to finality`,
      value: Math.max(coin, token),
      unit: '',
      target: { atMost: 100 },
      detail: `${coin} for the coin and ${token} for USDC`,
    });
  }
  const [one, fifty] = [await callsAwaitingFinality(1), await callsAwaitingFinality(50)];
  rows.push({
    measure: 'Calls while 50 confirmed payments await finality',
    baseline: 'while 1 does',
    value: fifty / one,
    target: { atMost: 2 },
    detail: `${figure(fifty)} and ${figure(one)} a minute`,
  });
  for (const network of Object.values(NETWORKS)) {
    rows.push({
      measure: `From a payment's block to \`confirmed\` on ${network.name}, at worst`,
      value: (await confirmationDelayMs(network)) / 1000,
      unit: 's',
      target: { atMost: Math.max(network.blockMs / 1000, 1) },
    });
  }
  const measure = 'Requests in a minute with one payment pending on HyperEVM';
  return [
    ...rows,
    { measure, value: await requestsWhilePending(), unit: '', target: { atMost: 99 } },
    {
      measure: 'Calls a minute for a payment that the node has refused for ten',
      value: await callsWhileRefused(),
      unit: '',
    },
  ];
};
