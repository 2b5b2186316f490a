import { systemClock } from '../../core/clock.js';
import { sumSpending } from '../../operations/audit/spending.js';
import { defineCommand } from '../command.js';
import { table } from '../render.js';
import { Selection } from './audit.js';

export const auditSpending = defineCommand({
  path: 'audit spending',
  summary: 'Sum what was paid by day (UTC), asset and recipient, beside the daily limits.',
  example: 'waybill audit spending --since 2026-01-01',
  input: Selection.omit({ state: true }),
  async run({ home, terminal }, { file, ...filter }) {
    const value = await home.inspect((source) => sumSpending(source, filter, systemClock.now()), {
      file,
      progress: terminal.progress,
    });
    const rows = value.days.flatMap(
      ({ day, chain, accountId, asset, assetName = asset, recipients, ...sum }) => [
        [
          day,
          chain,
          assetName,
          `account ${accountId}`,
          sum.payments,
          sum.paid,
          sum.pending,
          sum.fees,
          sum.perDay,
          sum.allowed,
        ],
        ...recipients.map(({ to, payments, paid, pending, allowed }) => [
          '',
          '',
          '',
          `  to ${to}`,
          payments,
          paid,
          pending,
          '',
          '',
          allowed,
        ]),
      ],
    );
    const rolling = value.last24Hours.map(
      ({ chain, address, asset, assetName = asset, spent, perDay, remaining }) =>
        `In the last 24 hours ${address} spent ${spent} of ${perDay} ${assetName} on ${chain}, which leaves ${remaining}.`,
    );
    return {
      value,
      lines: [
        ...table([
          [
            'DAY',
            'CHAIN',
            'ASSET',
            '',
            'PAYMENTS',
            'PAID',
            'PENDING',
            'FEES',
            'LIMIT',
            value.days.some(({ allowed }) => allowed) && 'ALLOWED',
          ],
          ...rows,
        ]),
        ...rolling,
      ],
    };
  },
});
