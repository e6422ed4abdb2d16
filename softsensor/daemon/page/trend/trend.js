// The trend's card: the choice of period, the legend, the line that says whether it is live, and the chart.

import { askedResponse } from "../advice/whatif.js";
import { whySummary } from "../advice/why.js";
import { redraw, state } from "../client/state.js";
import { h } from "../parts/dom.js";
import { fault } from "../parts/notices.js";
import { DAY, HOUR, toMinute, toSecond } from "../text/time.js";
import { chartFault, paint, paintedData } from "./chart.js";
import { currentPeriod, showEarlier, showLater, showLatest, trendOf, zoomTo } from "./period.js";
import { cursor, listenToPointer, pointedTime } from "./pointer.js";
import { readout } from "./readout.js";

const SPANS = { "1 h": HOUR, "8 h": 8 * HOUR, "24 h": DAY, "7 d": 7 * DAY, "30 d": 30 * DAY };
// By the class that draws each one's sign.
const LEGEND = {
  line: "Estimate",
  band: "90% interval",
  taken: "Assay",
  held: "Held back",
  unused: "Not used",
  doubt: "Not good",
};

let input = null; // The name of the input that has a panel of its own.

export const chartedInput = () => input;

export function toggleInput(name) {
  input = input === name ? null : name;
  redraw();
}

export function trendCard(sensor) {
  const latest = trendOf(sensor);
  const isStale = Boolean(state.lost || latest.error || latest.isOld);
  const chart = h("div.chart", {
    "data-drawn-elsewhere": true,
    role: "img",
    "aria-label": "Estimate, assays, residuals and bias",
  });
  return h(
    `section.card.trend.${isStale ? "stale" : ""}`,
    { "aria-label": "Trend" },
    h("div.bar", h("h2", "Trend"), periodButtons(), legend(sensor)),
    h("div.caption", isStale ? staleWords() : caption(latest, sensor), h("p.readout", pointerWords(sensor))),
    !state.lost && fault(latest.error ?? chartFault()),
    h("div.plot", chart, cursor()),
  );
}

function periodButtons() {
  const period = currentPeriod();
  const spanButtons = Object.entries(SPANS).map(([label, span]) => {
    const isChosen = !period.end && period.span === span;
    return h("button.small", { "aria-pressed": String(isChosen), onclick: () => showLatest(span) }, label);
  });
  const earlier = h("button.small", { onclick: showEarlier }, "‹ Earlier");
  const later = h("button.small", { onclick: showLater, disabled: !period.end }, "Later ›");
  return [
    h("div.group", { role: "group", "aria-label": "Period" }, spanButtons),
    h("div.group", earlier, later),
    period.end && h("button.small.primary", { onclick: () => showLatest() }, "Back to live"),
  ];
}

function legend(sensor) {
  const entries = Object.entries(LEGEND).map(([kind, words]) => h(`li.${kind}`, words));
  const advice = [sensor.look_ahead && h("li.outlook", "On its way"), sensor.spec && h("li.spec", "Spec")];
  return h("ul.legend.last", entries, advice);
}

function staleWords() {
  const data = paintedData();
  return h("b", data ? `Not live: this trend ends at ${toSecond(data.end)}.` : "Not live.");
}

function caption(latest, sensor) {
  const { span, end } = currentPeriod();
  if (!latest.isCurrent) return h("span", "Loading…");
  const isEmpty = latest.data.trend.value.every((value) => value == null);
  return h(
    "span",
    end && h("b", `Not live: ${toMinute(end - span)} to ${toMinute(end)}. `),
    isEmpty && "No value was published in this period.",
    location.hash === "#why" && whySummary(sensor),
  );
}

function pointerWords(sensor) {
  const pointed = pointedTime();
  if (pointed) return readout(paintedData(), pointed, input, sensor);
  const isTouchScreen = matchMedia("(pointer: coarse)").matches;
  return isTouchScreen ? "Tap the chart to read it." : "Drag across the chart to zoom, and see why it moved.";
}

/** Needs the card to be in the document. */
export function drawTrend(sensor) {
  const latest = trendOf(sensor);
  const response = currentPeriod().end ? undefined : askedResponse(sensor);
  paint(document.querySelector(".chart"), latest.isCurrent && latest.data, input, response, sensor);

  function onDragged(start, end) {
    location.replace("#why");
    zoomTo(start, end, sensor);
  }

  listenToPointer(document.querySelector(".plot"), {
    onDragged,
    onDoubleClick: () => showLatest(),
  });
}
