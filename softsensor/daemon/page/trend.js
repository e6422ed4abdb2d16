// The trend's period, its data, and the line that reads out what is under the pointer.

import { get, under } from "./api.js";
import { assayWords } from "./assays.js";
import { figure } from "./chart.js";
import { h } from "./dom.js";
import { fault } from "./parts.js";
import { feed, redraw, state } from "./state.js";
import { DAY, HOUR, iso, MINUTE, now, toMinute, toSecond } from "./time.js";
import { ASSAY_STATES, estimate, interval, number, signed, STATUSES, withUnit } from "./words.js";

const SPANS = { "1 h": HOUR, "8 h": 8 * HOUR, "24 h": DAY, "7 d": 7 * DAY, "30 d": 30 * DAY };
const LEGEND = {
  line: "Estimate",
  band: "90% interval",
  taken: "Assay",
  held: "Held back",
  unused: "Not used",
  doubt: "Not good",
};
const OPTIONS = { displayModeBar: false, doubleClick: false, showTips: false, showAxisRangeEntryBoxes: false };

let period = { span: DAY, end: null }; // with no end it follows the present
let liveSpan = DAY; // to return to after a zoom
let input = null;
let latest = {};
let drawn = {};
let pointed = null;
let isDragging = false;
let plotly = "absent";

const trends = feed(async (name, { span, end }) => {
  const query = end ? { start: iso(end - span), end: iso(end) } : { start: `${span}s ago`, end: "now" };
  const [trend, assays] = await Promise.all([
    get(under({ name }, "trend"), query),
    get(under({ name }, "assays"), { ...query, limit: 5000 }),
  ]);
  const last = end ?? Math.max(now(), trend.times.at(-1) ?? 0);
  return { trend, assays, start: last - span, end: last };
});

export const trendData = () => latest.data;
export const chartedInput = () => input;

export function toggleInput(name) {
  input = input === name ? null : name;
  redraw();
}

function look(span, end = null) {
  period = { span: Math.max(Math.round(span), MINUTE), end };
  if (!end) liveSpan = span;
  redraw();
}

const goLive = () => look(liveSpan);

function move(direction) {
  const end = (period.end ?? now()) + (direction * period.span) / 2;
  look(period.span, end < now() ? end : null);
}

export function trendCard(sensor) {
  latest = trends(sensor.name, period);
  const spanButton = ([label, span]) =>
    h(
      "button.small",
      { "aria-pressed": String(!period.end && period.span === span), onclick: () => look(span) },
      label,
    );
  return h(
    `section.card.trend.${state.lost || latest.error ? "stale" : ""}`,
    { "aria-label": "Trend" },
    h(
      "div.bar",
      h("h2", "Trend"),
      h("div.group", { role: "group", "aria-label": "Period" }, Object.entries(SPANS).map(spanButton)),
      h(
        "div.group",
        h("button.small", { onclick: () => move(-1) }, "‹ Earlier"),
        h("button.small", { onclick: () => move(1) }, "Later ›"),
      ),
      period.end && h("button.small.primary", { onclick: goLive }, "Back to live"),
      h(
        "ul.legend.last",
        Object.entries(LEGEND).map(([kind, words]) => h(`li.${kind}`, words)),
      ),
    ),
    h("p.readout", pointed ?? caption()),
    !state.lost && fault(latest.error ?? (plotly === "failed" && "the chart could not be loaded; reload the page")),
    h("div.chart", { "data-drawn-elsewhere": true, role: "img", "aria-label": "Estimate, assays, residuals and bias" }),
  );
}

function caption() {
  if (state.lost) return h("b", "Not live: this is the trend as it was last seen.");
  if (period.end) return h("b", `Not live: ${toMinute(period.end - period.span)} to ${toMinute(period.end)}`);
  if (!latest.isCurrent) return "Loading…";
  const isEmpty = latest.data?.trend.value.every((value) => value == null);
  return isEmpty ? "No value was published in this period." : "Drag across the chart to zoom.";
}

/** The library is large, so the value is shown before it is fetched. */
function loadPlotly() {
  plotly = "loading";
  const script = h("script", { src: "page/plotly.js" });
  for (const [event, outcome] of [
    ["load", "ready"],
    ["error", "failed"],
  ]) {
    script.addEventListener(event, () => {
      plotly = outcome;
      redraw();
    });
  }
  document.head.append(script);
}

export function drawTrend(sensor) {
  if (plotly === "absent") loadPlotly();
  const chart = document.querySelector(".chart");
  const wanted = { chart, data: latest.data, input, width: chart.clientWidth, height: chart.clientHeight };
  const isSame = Object.keys(wanted).every((key) => wanted[key] === drawn[key]);
  if (plotly !== "ready" || !latest.data || !latest.isCurrent || isDragging || isSame) return;
  const { traces, layout } = figure(wanted, sensor);
  Plotly.react(chart, traces, layout, OPTIONS);
  if (chart !== drawn.chart) listen(chart, sensor);
  drawn = wanted;
}

function listen(chart, sensor) {
  const point = (words) => {
    pointed = words;
    redraw();
  };
  chart.on("plotly_hover", ({ points }) => point(readout(points, sensor)));
  chart.on("plotly_unhover", () => point(null));
  chart.on("plotly_doubleclick", goLive);
  chart.on("plotly_relayout", ({ "xaxis.range[0]": start, "xaxis.range[1]": end }) => end && look(end - start, end));
  // Drawing in the middle of a drag would end it.
  chart.addEventListener("pointerdown", () => (isDragging = true));
  for (const event of ["pointerup", "pointercancel"]) addEventListener(event, () => (isDragging = false));
  new ResizeObserver(() => requestAnimationFrame(redraw)).observe(chart);
}

function readout(points, sensor) {
  const assay = points.find((point) => point.customdata)?.customdata;
  if (assay)
    return `Assay ${assayWords(assay, sensor)} · ${ASSAY_STATES[assay.state][0]} · estimate then ${estimate(assay.published, assay)}`;
  const [{ trend }, row] = [drawn.data, points[0].pointIndex];
  const band = { lower: trend.lower[row], upper: trend.upper[row] };
  return [
    toSecond(trend.times[row]),
    `${withUnit(estimate(trend.value[row], band), sensor.unit)} (${interval(band)})`,
    STATUSES[trend.status[row]][0],
    `bias ${signed(trend.bias[row], 2)}`,
    ...(input ? [`${input} ${number(trend.inputs[input]?.[row])}`] : []),
  ].join(" · ");
}
