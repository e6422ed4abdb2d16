// The range of the estimate's axis. A stop's wide interval or one typing error must not flatten the trend.

import { clamp } from "../text/numbers.js";
import { rowsWhere } from "./rows.js";

// An interval that is this many times as wide as usual runs off the chart.
const WIDE = 3;
// Where it does, the line may still stretch the scale, on each side by this share. So the rest keeps half the height.
const MOST_STRETCH = 0.5;
// A spec limit is shown if it is within this many heights of the trend.
const NEAR_LIMIT = 2;
const MARGIN = 0.08;

/** As [low, high]. It takes in the values that are to come, and each spec limit that is not too far off. */
export function valueRange({ trend, assays }, toCome, limits) {
  const published = rowsWhere(trend, (row) => trend.value[row] != null && trend.lower[row] != null);
  const taken = assays.filter((assay) => assay.state === "taken");
  let trusted = [
    ...withUsualInterval(trend, published).flatMap((row) => [trend.lower[row], trend.upper[row]]),
    ...taken.map((assay) => assay.value),
  ];
  if (trusted.length === 0) trusted = assays.map((assay) => assay.value);
  if (trusted.length === 0) return [0, 1];
  const [lowest, highest] = widened(extent(trusted), MOST_STRETCH);
  const line = published.map((row) => clamp(trend.value[row], lowest, highest));
  const [nearLow, nearHigh] = widened(extent(trusted), NEAR_LIMIT);
  const nearLimits = limits.filter((limit) => nearLow <= limit && limit <= nearHigh);
  return widened(extent([...trusted, ...line, ...toCome, ...nearLimits]), MARGIN);
}

function withUsualInterval(trend, rows) {
  const width = (row) => trend.upper[row] - trend.lower[row];
  const good = rows.filter((row) => trend.status[row] === "good");
  const usual = median((good.length > 0 ? good : rows).map(width));
  return rows.filter((row) => width(row) <= WIDE * usual);
}

function median(values) {
  const sorted = [...values].sort((one, other) => one - other);
  return sorted[Math.floor(sorted.length / 2)];
}

export const extent = (values) => [Math.min(...values), Math.max(...values)];

function widened([low, high], share) {
  const size = high - low || Math.abs(high) || 1;
  return [low - share * size, high + share * size];
}
