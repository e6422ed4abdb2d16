// A trend is columns of equal length. These pick out its rows.

/** The numbers of the rows that pass the test. */
export const rowsWhere = (trend, passes) => [...trend.times.keys()].filter(passes);

/** The same rows, as unbroken stretches. */
export function stretchesWhere(trend, passes) {
  const stretches = [];
  for (const row of rowsWhere(trend, passes)) {
    const last = stretches.at(-1);
    if (last?.at(-1) === row - 1) last.push(row);
    else stretches.push([row]);
  }
  return stretches;
}
