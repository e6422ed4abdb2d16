// An input's course over the trend's period, small enough for a row of a table.

import { h } from "../parts/dom.js";
import { stretchesWhere } from "./rows.js";
import { extent } from "./scale.js";

// In the drawing's own units.
const WIDTH = 200;
const HEIGHT = 100;
const MARGIN = 5;

const paths = new WeakMap(); // The page is drawn more often than a trend is loaded.

export function sparkline(data, name) {
  const values = data?.trend.inputs[name];
  if (!Array.isArray(values)) return null;
  if (!paths.has(values)) paths.set(values, path(data, values));
  const viewBox = `0 ${-MARGIN} ${WIDTH} ${HEIGHT + 2 * MARGIN}`;
  return h("svg", { viewBox, preserveAspectRatio: "none", "aria-hidden": "true" }, h("path", { d: paths.get(values) }));
}

/** The outline of each column's lowest and highest reading: it hides no spike, and paints far faster than noise. */
function path({ trend, start, end }, values) {
  const [low, high] = extent(values.filter((value) => value != null));
  const xOf = (row) => Math.round((WIDTH * (trend.times[row] - start)) / (end - start));
  const yOf = (row) => (high > low ? Math.round((HEIGHT * (high - values[row])) / (high - low)) : HEIGHT / 2);

  function outline(rows) {
    const columns = new Map();
    for (const row of rows) {
      const y = yOf(row);
      const { top, bottom } = columns.get(xOf(row)) ?? { top: y, bottom: y };
      columns.set(xOf(row), { top: Math.min(top, y), bottom: Math.max(bottom, y) });
    }
    const edge = (side) => [...columns].map(([x, column]) => `${x} ${column[side]}`);
    return `M${[...edge("top"), ...edge("bottom").reverse()].join(" ")}Z`;
  }

  return stretchesWhere(trend, (row) => values[row] != null)
    .map(outline)
    .join("");
}
