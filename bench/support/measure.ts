export interface Options {
  /** Small sizes and few rounds: enough to see that a measure works, and too little to quote. */
  quick: boolean;
}

export interface Row {
  measure: string;
  baseline?: string;
  value: number;
  /** `×` if left out. */
  unit?: string;
  target?: { atMost: number } | { atLeast: number };
  /** The absolute figures behind a ratio. */
  detail?: string;
}

/** What a file of `bench/` exports as `measure`. It throws if the work that it timed was not all done. */
export type Measure = (options: Options) => Promise<Row[]>;

export function median(values: readonly number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  const middle = (sorted.length - 1) / 2;
  return ((sorted[Math.floor(middle)] ?? Number.NaN) + (sorted[Math.ceil(middle)] ?? Number.NaN)) / 2;
}

/**
 * Runs each contender once a round, and gives the median of each one's figures. Every other round runs
 * backwards, so that a machine that warms up or slows down favours none. `warmUp` rounds are not counted.
 */
export async function alternate<Name extends string>(
  { rounds, warmUp = 0 }: { rounds: number; warmUp?: number },
  contenders: Record<Name, () => Promise<number>>,
): Promise<Record<Name, number>> {
  const runs = (Object.keys(contenders) as Name[]).map((name) => ({ name, figures: [] as number[] }));
  for (let round = -warmUp; round < rounds; round++) {
    for (const { name, figures } of round % 2 === 0 ? runs : runs.toReversed()) {
      const figure = await contenders[name]();
      if (round >= 0) figures.push(figure);
    }
  }
  return Object.fromEntries(runs.map(({ name, figures }) => [name, median(figures)])) as Record<Name, number>;
}

export async function elapsedMs(work: () => Promise<unknown>): Promise<number> {
  const began = performance.now();
  await work();
  return performance.now() - began;
}

export const perSecond = async (count: number, work: () => Promise<unknown>): Promise<number> =>
  (count * 1000) / (await elapsedMs(work));

/** Three significant digits, which is more than a benchmark can measure. */
export const figure = (value: number): string => Number(value.toPrecision(3)).toLocaleString('en');
