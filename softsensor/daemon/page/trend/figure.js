// The trend as a Plotly figure: panels above one another, on one time axis.

import { limits } from "../advice/spec.js";
import { seconds } from "../text/time.js";
import { valueRange } from "./scale.js";
import { ticks } from "./ticks.js";
import { assayMarks, colour, course, intervalBand, line, notGoodHatching, residualMarks, specLines } from "./traces.js";

// In pixels.
export const MARGIN = { l: 56, r: 12, t: 20, b: 24 };
const TITLE_HEIGHT = 24;
const TICK_WIDTH = 80;

/** The future is drawn until the value has settled, but takes at most a third of the width. */
export function rightEdge({ data, response }) {
  const coming = response ?? data.outlook;
  if (!coming) return data.end;
  return Math.min(seconds(coming.at) + coming.waits.at(-1), data.end + (data.end - data.start) / 2);
}

export function figure({ data, input, response, width, height }, sensor) {
  const edge = rightEdge({ data, response });
  // A panel has a title and a unit, its share of the height, its axis, and its traces from the back to the front.
  const panels = [
    estimatePanel(data, response, edge, sensor),
    panelAroundZero("Residual (lab − estimate)", sensor.unit, residualMarks(data.assays)),
    panelAroundZero("Bias correction", sensor.unit, line("bias", data.trend.times, data.trend.bias)),
  ];
  if (input) panels.push(inputPanel(data, input, sensor));
  const layout = {
    width,
    height,
    margin: MARGIN,
    showlegend: false,
    font: { family: getComputedStyle(document.body).fontFamily, size: 13, color: colour("muted") },
    paper_bgcolor: "rgba(0,0,0,0)",
    plot_bgcolor: colour("field"),
    xaxis: timeAxis(data.start, edge, width),
    ...stack(panels, height),
  };
  const onOwnAxis = (panel, index) => panel.traces.map((trace) => ({ ...trace, yaxis: `y${axisSuffix(index)}` }));
  return { traces: panels.flatMap(onOwnAxis), layout };
}

/** Plotly's axes are y, y2, y3 and so on. */
const axisSuffix = (index) => (index === 0 ? "" : index + 1);

function estimatePanel(data, response, edge, sensor) {
  const { trend, assays, outlook } = data;
  // A doubtful value's band may be very wide, so only its line counts for the scale.
  const reach = ({ value, half_width, caution }) =>
    caution ? value : value.flatMap((middle, row) => [middle - half_width[row], middle + half_width[row]]);
  const toCome = [outlook, response].filter(Boolean).flatMap(reach);
  const range = valueRange(data, toCome, limits(sensor.spec));
  const traces = [
    notGoodHatching(trend, range),
    intervalBand(trend),
    specLines(data, limits(sensor.spec), edge),
    ...(outlook ? course("outlook", outlook, "ink", "band") : []),
    ...(response ? course("what if", response, "waiting", "advice-band") : []),
    line("estimate", trend.times, trend.value, 1.6),
    ...assayMarks(assays, range),
  ];
  return { title: "Estimate", unit: sensor.unit, share: 4, axis: { range }, traces };
}

function panelAroundZero(title, unit, trace) {
  const largest = Math.max(0, ...trace.y.map(Math.abs)) || 1;
  const tick = Number(largest.toPrecision(1));
  const limit = 1.25 * Math.max(largest, tick);
  const axis = { range: [-limit, limit], tickvals: [-tick, 0, tick], zeroline: true, zerolinecolor: colour("edge") };
  return { title, unit, share: 1.1, axis, traces: [trace] };
}

function inputPanel({ trend }, name, sensor) {
  const unit = sensor.inputs.find((input) => input.name === name)?.unit;
  return { title: name, unit, share: 1.6, axis: {}, traces: [line("input", trend.times, trend.inputs[name] ?? [])] };
}

/** The axis and the title of each panel. Places are shares of the height, from 0 at the bottom to 1 at the top. */
function stack(panels, height) {
  const gap = TITLE_HEIGHT / (height - MARGIN.t - MARGIN.b);
  const allShares = panels.reduce((sum, panel) => sum + panel.share, 0);
  const perShare = (1 - gap * (panels.length - 1)) / allShares;
  const plainAxis = { zeroline: false, gridcolor: colour("grid"), exponentformat: "e", ticklabelstandoff: 5 };
  const layout = { annotations: [] };
  let top = 1;
  for (const [index, panel] of panels.entries()) {
    const bottom = Math.max(0, top - panel.share * perShare);
    layout[`yaxis${axisSuffix(index)}`] = { domain: [bottom, top], ...plainAxis, ...panel.axis };
    layout.annotations.push(titleAbove(panel, top));
    top = bottom - gap;
  }
  return layout;
}

function titleAbove({ title, unit }, top) {
  const text = asText(unit ? `${title}, ${unit}` : title);
  return { text, showarrow: false, xref: "paper", yref: "paper", x: 0, y: top, xanchor: "left", yanchor: "bottom" };
}

/** Plotly reads tags in its labels. */
const asText = (text) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");

function timeAxis(start, end, width) {
  const marks = ticks(start, end, (width - MARGIN.l - MARGIN.r) / TICK_WIDTH);
  return {
    type: "linear",
    range: [start, end],
    anchor: "free",
    position: 0,
    tickvals: marks.map((mark) => mark.at),
    ticktext: marks.map((mark) => mark.label),
    tickangle: 0,
    gridcolor: colour("grid"),
  };
}
