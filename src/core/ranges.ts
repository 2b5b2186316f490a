/** The whole numbers from the first up to, and not including, the second. */
export type Range = [from: number, to: number];

// A list of ranges is sorted, and no two of them touch.

export const without = (ranges: readonly Range[], [low, high]: Range): Range[] =>
  ranges
    .flatMap(([from, to]): Range[] => [
      [from, Math.min(to, low)],
      [Math.max(from, high), to],
    ])
    .filter(([from, to]) => from < to);

export function joined(ranges: readonly Range[]): Range[] {
  const result: Range[] = [];
  for (const [from, to] of ranges.filter(([from, to]) => from < to).sort(([a], [b]) => a - b)) {
    const last = result.at(-1);
    if (last && from <= last[1]) last[1] = Math.max(last[1], to);
    else result.push([from, to]);
  }
  return result;
}

export const rangeOf = (number: number): Range => [number, number + 1];

export const sizeOf = (ranges: readonly Range[]): number =>
  ranges.reduce((size, [from, to]) => size + to - from, 0);

/** At most `count` of the numbers, highest first. */
export function highest(ranges: readonly Range[], count: number): number[] {
  const numbers: number[] = [];
  for (const [from, to] of ranges.toReversed())
    for (let number = to - 1; number >= from && numbers.length < count; number--) numbers.push(number);
  return numbers;
}

export const formatRanges = (ranges: readonly Range[]): string =>
  ranges.map(([from, to]) => (to - from === 1 ? `${from}` : `${from} to ${to - 1}`)).join(', ');
