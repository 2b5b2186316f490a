import { withName } from '../../core/payees.js';
import { FEES } from '../../policy/fees.js';
import { sumSpending } from '../../queries/audit/spending.js';
import { usageText } from '../../queries/longer-limits.js';
import { defineCommand } from '../../tools/commands/command.js';
import { table } from '../../tools/commands/render.js';
import { systemClock } from '../../util/timers.js';
import { Selection } from './audit.js';

type Day = Awaited<ReturnType<typeof sumSpending>>['days'][number];

/** A row for each recipient of an asset, and then its total. */
function assetLines(assets: readonly Day[]): string[] {
  const hasAllowances = assets.some(({ allowed }) => allowed);
  const sums = ({
    payments,
    paid,
    pending,
    allowed = '0',
  }: Omit<Day['recipients'][number], 'to' | 'payee'>) => [
    payments,
    paid,
    pending,
    ...(hasAllowances ? [allowed] : []),
  ];
  return table([
    ['ASSET', 'TO', 'PAYMENTS', 'PAID', 'PENDING', ...(hasAllowances ? ['ALLOWED'] : []), 'LIMIT', 'FEES'],
    ...assets.flatMap(({ asset, assetName = asset, recipients, perDay = 'none', fees, ...total }) => [
      ...recipients.map((each) => [assetName, withName(each.to, each.payee), ...sums(each)]),
      [assetName, 'total', ...sums(total), perDay, fees !== '0' && fees],
    ]),
  ]);
}

export const auditSpending = defineCommand({
  path: 'audit spending',
  summary: 'Sum what was paid by day (UTC), asset and recipient, beside the daily limits.',
  example: 'waybill audit spending --since 2026-01-01',
  input: Selection.omit({ state: true }),
  async run(cli, { file, ...filter }) {
    const value = await cli.readJournal({ file }, (source) => sumSpending(source, filter, systemClock.now()));
    const sections = new Map<string, Day[]>();
    for (const each of value.days) {
      const heading = `${each.day}, account ${each.accountId} on ${each.chain}`;
      sections.set(heading, [...(sections.get(heading) ?? []), each]);
    }
    const rolling = [...value.last24Hours, ...value.feesLast24Hours].map(
      ({ chain, address, asset, assetName, spent, perDay, remaining }) => {
        // The policy does not store the native coin's name, so it is taken from a payment.
        const paid = value.days.find((each) => each.chain === chain && each.asset === asset);
        const unit = asset === FEES ? `in ${FEES}` : (assetName ?? paid?.assetName ?? asset);
        return `In the last 24 hours ${address} spent ${spent} of ${perDay} ${unit} on ${chain}, which leaves ${remaining}.`;
      },
    );
    const longer = [
      ...value.longerPeriods.map(
        (each) => `${each.address} on ${each.chain}: ${usageText(each, each.assetName ?? each.asset)}.`,
      ),
      ...(value.dollars ?? []).map((each) => `All accounts and chains: ${usageText(each, 'dollars')}.`),
    ];
    const tables = [...sections].flatMap(([heading, assets]) => [heading, ...assetLines(assets), '']);
    return { value, lines: [...(tables.length > 0 ? tables : ['Nothing was paid.']), ...rolling, ...longer] };
  },
});
