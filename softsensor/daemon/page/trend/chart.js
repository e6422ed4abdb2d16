// Loads Plotly, and paints the figure when it has changed. Plotly only paints: pointer.js takes the mouse and touches.

import { redraw } from "../client/state.js";
import { h } from "../parts/dom.js";
import { figure, rightEdge } from "./figure.js";

let library = "absent"; // Then loading, and then ready or failed.
let painted = {};

export const chartFault = () => (library === "failed" ? "the chart could not be loaded; reload the page" : "");

/** The data that is on the screen, if any. */
export const paintedData = () => painted.data;

/** The time at the right edge of the chart, which lies in the future if that is drawn. */
export const paintedEdge = () => rightEdge(painted);

/** The library is large, so the value is shown before it is fetched. */
function loadLibrary() {
  function finish(outcome) {
    library = outcome;
    redraw();
  }
  library = "loading";
  const script = h("script", { src: "page/plotly.js" });
  script.addEventListener("load", () => finish("ready"));
  script.addEventListener("error", () => finish("failed"));
  document.head.append(script);
}

/** With no data, what was painted last stays. */
export function paint(chart, data, input, response, sensor) {
  if (library === "absent") loadLibrary();
  if (library !== "ready" || !data) return;
  const wanted = { chart, data, input, response, width: chart.clientWidth, height: chart.clientHeight };
  const isUnchanged = Object.keys(wanted).every((key) => wanted[key] === painted[key]);
  if (isUnchanged) return;
  const { traces, layout } = figure(wanted, sensor);
  Plotly.react(chart, traces, layout, { staticPlot: true });
  if (chart !== painted.chart) new ResizeObserver(() => requestAnimationFrame(redraw)).observe(chart);
  painted = wanted;
}
