/** The lowest height in a range at which something has happened, or `high` if there is none below it. */
export async function firstHeight(
  low: number,
  high: number,
  hasHappened: (height: number) => Promise<boolean>,
): Promise<number> {
  if (low >= high) return low;
  const middle = Math.floor((low + high) / 2);
  return (await hasHappened(middle))
    ? firstHeight(low, middle, hasHappened)
    : firstHeight(middle + 1, high, hasHappened);
}
