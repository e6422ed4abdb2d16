// The lines, areas and marks of the trend, as Plotly traces.

import { clamp } from "../text/numbers.js";
import { seconds } from "../text/time.js";
import { stretchesWhere } from "./rows.js";

// Up to this many samples are each drawn as a dot too, or one between two gaps would not show.
const FEW_SAMPLES = 40;
const MANY_ASSAYS = 100;

export const colour = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();

export function line(name, times, values, width = 1.2) {
  const mode = times.length <= FEW_SAMPLES ? "lines+markers" : "lines";
  return { name, x: times, y: values, mode, line: { color: colour("ink"), width }, marker: { size: 4 } };
}

/** Filled outlines, each a list of `{x, y}`. */
function area(name, outlines, style) {
  const points = outlines.flatMap((outline) => [...outline, { x: null, y: null }]);
  const x = points.map((point) => point.x);
  const y = points.map((point) => point.y);
  return { name, x, y, mode: "lines", line: { width: 0 }, fill: "toself", ...style };
}

export function intervalBand(trend) {
  const edge = (rows, limit) => rows.map((row) => ({ x: trend.times[row], y: limit[row] }));
  const outline = (rows) => [...edge(rows, trend.upper), ...edge(rows, trend.lower).reverse()];
  const stretches = stretchesWhere(trend, (row) => trend.lower[row] != null);
  return area("interval", stretches.map(outline), { fillcolor: colour("band") });
}

/** A response of the daemon's, as its band and a dashed line, in the colours of these names. */
export function course(name, { at, waits, value, half_width }, lineColour, bandColour) {
  const times = waits.map((wait) => seconds(at) + wait);
  const edge = (side) => times.map((x, row) => ({ x, y: value[row] + side * half_width[row] }));
  const band = area(`${name} interval`, [[...edge(1), ...edge(-1).reverse()]], { fillcolor: colour(bandColour) });
  const style = { color: colour(lineColour), width: 1.8, dash: "4px,3px" };
  return [band, { name, x: times, y: value, mode: "lines", line: style }];
}

/** Limits that go by grade come with the trend, and the present ones then stand only for the future. */
export function specLines({ trend, start, end }, presentLimits, edge) {
  const past = (trend.limits ?? []).map((heights) => ({ times: trend.times, heights }));
  const present = presentLimits.map((limit) => ({ times: [trend.limits ? end : start, edge], heights: [limit, limit] }));
  const x = [...past, ...present].flatMap(({ times }) => [...times, null]);
  const y = [...past, ...present].flatMap(({ heights }) => [...heights, null]);
  return { name: "spec", x, y, mode: "lines", line: { color: colour("limit"), width: 1.2, dash: "longdashdot" } };
}

/** Hatches the times when a value was published whose status was not good. */
export function notGoodHatching(trend, [low, high]) {
  function outline(rows) {
    const start = trend.times[rows[0]];
    const end = trend.times[rows.at(-1) + 1] ?? trend.times.at(-1);
    return [
      { x: start, y: low },
      { x: start, y: high },
      { x: end, y: high },
      { x: end, y: low },
    ];
  }
  const stretches = stretchesWhere(trend, (row) => trend.status[row] !== "good" && trend.value[row] != null);
  const fillpattern = {
    shape: "/",
    size: 7,
    solidity: 0.12,
    fgcolor: colour("warning"),
    bgcolor: colour("warning-tint"),
  };
  return area("not good", stretches.map(outline), { fillpattern });
}

function marks(name, assays, heightOf, marker) {
  const x = assays.map((assay) => seconds(assay.drawn_at));
  return { name, x, y: assays.map(heightOf), mode: "markers", cliponaxis: false, marker };
}

/** An assay that is off the scale stands at its edge. */
export function assayMarks(assays, [low, high]) {
  const size = assays.length > MANY_ASSAYS ? 7 : 10;
  const markers = {
    taken: { symbol: "diamond", size, color: colour("ink"), line: { color: colour("field"), width: 1 } },
    unused: { symbol: "circle-open", size, color: colour("muted") },
    held: { symbol: "triangle-up", size: 13, color: colour("warning"), line: { color: colour("ink"), width: 1 } },
  };
  return Object.entries(markers).map(([state, marker]) => {
    const ofState = assays.filter((assay) => assay.state === state);
    return marks(state, ofState, (assay) => clamp(assay.value, low, high), marker);
  });
}

export function residualMarks(assays) {
  const scored = assays.filter((assay) => assay.state === "taken" && assay.published != null);
  const marker = { symbol: "diamond", size: 7, color: colour("ink") };
  return marks("residual", scored, (assay) => assay.value - assay.published, marker);
}
