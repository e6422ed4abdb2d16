// The trend as a Plotly figure: estimate and assays, residuals, bias, and one input if it is asked for.

import { seconds, ticks } from "./time.js";

const colour = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
// Plotly reads tags in its labels.
const asText = (text) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
const MARGIN = { l: 56, r: 12, t: 20, b: 24 };
const TITLE_HEIGHT = 24;

export function figure({ data, input, width, height }, sensor) {
  const { trend } = data;
  const range = valueRange(data);
  const line = (y, width = 1.2) => ({ x: trend.times, y, mode: "lines", line: { color: colour("ink"), width } });
  const unit = sensor.inputs.find(({ name }) => name === input)?.unit;
  const panels = [
    {
      title: ["Estimate", sensor.unit],
      share: 4,
      axis: { range },
      traces: [
        doubt(trend, range),
        band(trend),
        { name: "estimate", ...line(trend.value, 1.6) },
        ...assayMarks(data, range),
      ],
    },
    { title: ["Residual (lab − estimate)", sensor.unit], share: 1.1, ...aroundZero(residuals(data)) },
    { title: ["Bias correction", sensor.unit], share: 1.1, ...aroundZero(line(trend.bias)) },
    ...(input ? [{ title: [input, unit], share: 1.6, traces: [line(trend.inputs[input] ?? [])] }] : []),
  ];
  const layout = {
    width,
    height,
    margin: MARGIN,
    showlegend: false,
    hovermode: "x",
    hoverdistance: 6,
    font: { family: getComputedStyle(document.body).fontFamily, size: 13, color: colour("muted") },
    paper_bgcolor: "rgba(0,0,0,0)",
    plot_bgcolor: colour("field"),
    xaxis: timeAxis(data, width),
    ...stack(panels, height),
  };
  const traces = panels.flatMap((panel, index) =>
    panel.traces.map((trace) => ({ hoverinfo: "none", ...trace, yaxis: `y${axisNumber(index)}` })),
  );
  return { traces, layout };
}

const axisNumber = (index) => (index ? index + 1 : "");

function aroundZero(trace) {
  const largest = Math.max(0, ...trace.y.map(Math.abs)) || 1;
  const tick = Number(largest.toPrecision(1));
  const limit = 1.25 * Math.max(largest, tick);
  const axis = { range: [-limit, limit], tickvals: [-tick, 0, tick], zeroline: true, zerolinecolor: colour("edge") };
  return { axis, traces: [trace] };
}

function stack(panels, height) {
  const gap = TITLE_HEIGHT / (height - MARGIN.t - MARGIN.b);
  const perShare = (1 - gap * (panels.length - 1)) / panels.reduce((sum, { share }) => sum + share, 0);
  const layout = { annotations: [] };
  let top = 1;
  panels.forEach(({ title, share, axis }, index) => {
    const domain = [Math.max(0, top - share * perShare), top];
    const plain = {
      fixedrange: true,
      zeroline: false,
      gridcolor: colour("grid"),
      exponentformat: "e",
      ticklabelstandoff: 5,
    };
    layout[`yaxis${axisNumber(index)}`] = { domain, ...plain, ...axis };
    const place = { xref: "paper", yref: "paper", x: 0, y: top, xanchor: "left", yanchor: "bottom" };
    layout.annotations.push({ text: asText(title.filter(Boolean).join(", ")), showarrow: false, ...place });
    top = domain[0] - gap;
  });
  return layout;
}

function timeAxis({ start, end }, width) {
  const marks = ticks(start, end, width / 100);
  return {
    type: "linear",
    range: [start, end],
    anchor: "free",
    position: 0,
    tickvals: marks.map(({ at }) => at),
    ticktext: marks.map(({ label }) => label),
    tickangle: 0,
    gridcolor: colour("grid"),
    ...{ showspikes: true, spikemode: "across", spikethickness: -1, spikedash: "solid", spikecolor: colour("muted") },
  };
}

/** Doubtful assays have no say in the scale, or one typing error would flatten the trend. */
function valueRange({ trend, assays }) {
  const taken = assays.filter(({ state }) => state === "taken");
  const published = [...trend.lower, ...trend.upper, ...taken.map(({ value }) => value)].filter(
    (value) => value != null,
  );
  const values = published.length ? published : assays.map(({ value }) => value);
  if (!values.length) return [0, 1];
  const [low, high] = [Math.min(...values), Math.max(...values)];
  const room = 0.08 * (high - low || Math.abs(high) || 1);
  return [low - room, high + room];
}

/** The unbroken stretches of rows that pass the test. */
export function runs(times, passes) {
  const found = [];
  times.forEach((_, row) => {
    if (!passes(row)) return;
    if (found.at(-1)?.at(-1) === row - 1) found.at(-1).push(row);
    else found.push([row]);
  });
  return found;
}

/** Filled outlines, each a list of [x, y]. */
function area(outlines, style) {
  const points = outlines.flatMap((outline) => [...outline, [null, null]]);
  const [x, y] = [0, 1].map((axis) => points.map((point) => point[axis]));
  return { x, y, mode: "lines", line: { width: 0 }, fill: "toself", hoverinfo: "skip", ...style };
}

function band({ times, lower, upper }) {
  const edge = (rows, limit) => rows.map((row) => [times[row], limit[row]]);
  const outlines = runs(times, (row) => lower[row] != null).map((rows) => [
    ...edge(rows, upper),
    ...edge(rows, lower).reverse(),
  ]);
  return area(outlines, { name: "interval", fillcolor: colour("band") });
}

function doubt({ times, status, value }, [low, high]) {
  const outlines = runs(times, (row) => status[row] !== "good" && value[row] != null).map((rows) => {
    const [start, end] = [times[rows[0]], times[rows.at(-1) + 1] ?? times.at(-1)];
    return [
      [start, low],
      [start, high],
      [end, high],
      [end, low],
    ];
  });
  const fillpattern = {
    shape: "/",
    size: 7,
    solidity: 0.12,
    fgcolor: colour("warning"),
    bgcolor: colour("warning-tint"),
  };
  return area(outlines, { name: "not good", fillpattern });
}

const marks = (name, assays, y, marker) => ({
  name,
  x: assays.map((assay) => seconds(assay.drawn_at)),
  y: assays.map(y),
  customdata: assays,
  mode: "markers",
  cliponaxis: false,
  marker,
});

function assayMarks({ assays }, [low, high]) {
  const size = assays.length > 100 ? 7 : 10;
  const styles = {
    taken: { symbol: "diamond", size, color: colour("ink"), line: { color: colour("field"), width: 1 } },
    unused: { symbol: "circle-open", size, color: colour("muted") },
    held: { symbol: "triangle-up", size: 13, color: colour("warning"), line: { color: colour("ink"), width: 1 } },
  };
  const onScale = ({ value }) => Math.min(high, Math.max(low, value));
  return Object.entries(styles).map(([name, style]) =>
    marks(
      name,
      assays.filter(({ state }) => state === name),
      onScale,
      style,
    ),
  );
}

function residuals({ assays }) {
  const scored = assays.filter(({ state, published }) => state === "taken" && published != null);
  return marks("residual", scored, ({ value, published }) => value - published, {
    symbol: "diamond",
    size: 7,
    color: colour("ink"),
  });
}
