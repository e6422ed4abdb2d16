const { unit, draws, convergence } = JSON.parse(document.getElementById("charted").textContent);
const style = getComputedStyle(document.body);
const colour = (name) => style.getPropertyValue("--" + name).trim();

// Plotly reads tags in any text that it is given.
const asText = (text) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
const inUnits = (title) => asText(unit ? `${title}, ${unit}` : title);

const scored = draws.filter((draw) => draw.estimate);
const time = (draw) => draw.time;
const assay = (draw) => draw.assay;
const estimate = (draw) => draw.estimate.value;
const residual = (draw) => draw.assay - draw.estimate.value;

function assays(rows, x, y) {
  const kinds = [
    ["taken", "Assay", { size: rows.length > 300 ? 4 : 6, color: colour("ink"), opacity: 0.7 }],
    ["held", "Held back", { size: 9, color: colour("doubt"), symbol: "x" }],
    ["unused", "Not used", { size: 7, color: colour("faint"), symbol: "circle-open" }],
  ];
  return kinds.map(([state, name, marker]) => {
    const chosen = rows.filter((draw) => draw.state === state);
    const text = chosen.map((draw) => asText(draw.reason || `status ${draw.status}`));
    return { name, marker, text, mode: "markers", x: chosen.map(x), y: chosen.map(y) };
  });
}

// Neither line nor band is drawn across a draw with no estimate, or across a long silence of the lab.
const gaps = draws.map((draw, index) => draw.at - (draws[index - 1] ?? draw).at);
const longGap = 10 * [...gaps].sort((a, b) => a - b)[gaps.length >> 1];
const runs = [[]];
draws.forEach((draw, index) => {
  if (!draw.estimate || gaps[index] > longGap) runs.push([]);
  if (draw.estimate) runs.at(-1).push(draw);
});
const broken = (part) => runs.flatMap((run) => [...run.map(part), null]);

function band(origin) {
  const edge = (run, side) => run.map((draw) => [draw.time, draw.estimate[side] - origin(draw)]);
  const points = runs.flatMap((run) => [...edge(run, "upper"), ...edge(run, "lower").reverse(), [null, null]]);
  return {
    name: "90% interval", mode: "lines", fill: "toself", fillcolor: colour("ours") + "30", line: { width: 0 },
    hoverinfo: "skip", x: points.map(([x]) => x), y: points.map(([, y]) => y),
  };
}

function chart(id, traces, xaxis, yaxis, shapes = []) {
  const axis = ({ title, ...rest }) =>
    ({ title: { text: title, standoff: 8 }, gridcolor: colour("rule"), zeroline: false, automargin: true, ...rest });
  const layout = {
    xaxis: axis(xaxis), yaxis: axis(yaxis), shapes, hovermode: "closest",
    margin: { l: 10, r: 10, t: 30, b: 10 }, font: { family: style.fontFamily, color: colour("faint") },
    legend: { orientation: "h", x: 0, y: 1, yanchor: "bottom" },
  };
  Plotly.newPlot(id, traces, layout, { responsive: true, displayModeBar: false });
}

const line = (name, x, y, shape = "linear") => ({ name, x, y, mode: "lines", line: { color: colour("ours"), width: 1.5, shape } });
const guide = (ends) => ({ type: "line", layer: "below", line: { color: colour("faint"), width: 1 }, ...ends });
const extent = (values) => values.reduce(([low, high], v) => [Math.min(low, v), Math.max(high, v)], [Infinity, -Infinity]);

// One mistyped assay must not flatten a chart, so an axis ends not far beyond the assays that were taken.
function axisOf(title, rows, value) {
  const [low, high] = extent(rows.filter((draw) => draw.state === "taken").map(value));
  return { title: inUnits(title), autorangeoptions: { clipmin: low - (high - low) / 2, clipmax: high + (high - low) / 2 } };
}
const [low, high] = extent(scored.flatMap((draw) => [assay(draw), estimate(draw)]));

chart("trend", [band(() => 0), line("Estimate", broken(time), broken(estimate)), ...assays(draws, time, assay)],
  { type: "date" }, axisOf("Product", draws, assay));
chart("parity", assays(scored, assay, estimate),
  axisOf("Assay", draws, assay), axisOf("Estimate", draws, assay),
  [guide({ x0: low, y0: low, x1: high, y1: high })]);
chart("residuals", [band(estimate), ...assays(scored, time, residual)],
  { type: "date" }, axisOf("Residual", scored, residual), [guide({ xref: "paper", x0: 0, x1: 1, y0: 0, y1: 0 })]);
chart("convergence", [line("Best so far", convergence.map((_, generation) => generation), convergence, "hv")],
  { title: "Generation" }, { title: "Error of the best (C, σ) so far" });
