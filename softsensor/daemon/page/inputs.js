// Each input's reading and quality, its course over the trend's period, and what the model makes of it.

import { runs } from "./chart.js";
import { h } from "./dom.js";
import { badge, table } from "./parts.js";
import { duration } from "./time.js";
import { chartedInput, toggleInput, trendData } from "./trend.js";
import { capital, NONE, number, signed, withUnit } from "./words.js";

const TONES = { good: "normal", unknown: "off", maintenance: "off" };

/** The steady-state gain, in plant units. */
export function gain(model, input, sensor) {
  const figure = signed(model?.inputs[input.name]?.gain);
  return figure === NONE ? NONE : `${withUnit(figure, sensor.unit)} per ${input.unit || "unit"}`;
}

export function inputsTab(sensor) {
  const learnt = (input, key) =>
    sensor.model?.inputs[input.name] ? duration(sensor.model.inputs[input.name][key]) : NONE;
  const columns = [
    ["Input", (input) => h("b", input.name), "name"],
    ["Reading", (input) => withUnit(number(input.value), input.unit), "number"],
    ["Quality", (input) => [quality(input), " ", input.problem]],
    ["Over the trend's period", (input) => sparkline(trendData(), input.name), "spark"],
    ["Gain", (input) => gain(sensor.model, input, sensor), "number"],
    ["Dead time", (input) => learnt(input, "dead_time"), "number.minor"],
    ["Lag", (input) => learnt(input, "lag"), "number.minor"],
    ["", chartButton, "actions"],
  ];
  const faultyFirst = [...sensor.inputs].sort((a, b) => (a.quality === "good") - (b.quality === "good"));
  return table(columns, faultyFirst, ({ name }) => name, "No sample has been read yet.");
}

const quality = (input) => badge([capital(input.quality.replaceAll("_", " ")), TONES[input.quality] ?? "warning"]);

function chartButton({ name }) {
  const attributes = { "aria-pressed": String(chartedInput() === name), "aria-label": `Chart ${name}` };
  return h("button.small", { ...attributes, onclick: () => toggleInput(name) }, "Chart");
}

const SPARK_WIDTH = 200;
const paths = new WeakMap(); // the page is drawn more often than a trend is loaded

function sparkline(data, name) {
  const values = data?.trend.inputs[name];
  if (!Array.isArray(values)) return null;
  if (!paths.has(values)) paths.set(values, path(data, values));
  const attributes = { viewBox: `0 -5 ${SPARK_WIDTH} 110`, preserveAspectRatio: "none", "aria-hidden": "true" };
  return h("svg", attributes, h("path", { d: paths.get(values) }));
}

/** The outline of each column's lowest and highest reading: it hides no spike, and paints far faster than noise. */
function path({ trend, start, end }, values) {
  const known = values.filter((value) => value != null);
  const [low, high] = [Math.min(...known), Math.max(...known)];
  const outlines = runs(trend.times, (row) => values[row] != null).map((rows) => {
    const columns = new Map();
    for (const row of rows) {
      const x = Math.round((SPARK_WIDTH * (trend.times[row] - start)) / (end - start));
      const y = high > low ? Math.round((100 * (high - values[row])) / (high - low)) : 50;
      const [top, bottom] = columns.get(x) ?? [y, y];
      columns.set(x, [Math.min(top, y), Math.max(bottom, y)]);
    }
    const edge = (side) => [...columns].map(([x, limits]) => `${x} ${limits[side]}`);
    return `M${[...edge(0), ...edge(1).reverse()].join(" ")}Z`;
  });
  return outlines.join("");
}
