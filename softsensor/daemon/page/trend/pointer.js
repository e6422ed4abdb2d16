// The mouse and the finger on the chart. Pointing or tapping reads it out, and dragging with the mouse picks a period.
// A finger that swipes is left to the browser, which scrolls the page.

import { redraw } from "../client/state.js";
import { h } from "../parts/dom.js";
import { clamp } from "../text/numbers.js";
import { paintedData, paintedEdge } from "./chart.js";
import { MARGIN } from "./figure.js";

// In pixels: how near a mark the pointer must be, and so how far it must move for a click to become a drag.
const REACH = { mouse: 6, finger: 16 };

let pointed = null; // `{at, reach}`, in seconds.
let dragStart = null;

/** Null once that time has left the chart. */
export function pointedTime() {
  const data = paintedData();
  if (!pointed || !data) return null;
  return data.start <= pointed.at && pointed.at <= data.end ? pointed : null;
}

export function listenToPointer(plot, { onDragged, onDoubleClick }) {
  const isMouse = (event) => event.pointerType === "mouse";
  plot.onpointerdown = (event) => {
    point(plot, event);
    if (!isMouse(event) || event.button !== 0 || !pointed) return;
    dragStart = pointed.at;
    plot.setPointerCapture(event.pointerId);
  };
  plot.onpointermove = (event) => point(plot, event);
  plot.onpointerup = () => {
    const period = draggedPeriod();
    dragStart = null;
    if (period) onDragged(period.start, period.end);
  };
  plot.onpointercancel = stopPointing;
  plot.onpointerleave = (event) => {
    // A finger leaves as soon as it is lifted, and its readout must stay.
    if (isMouse(event)) stopPointing();
  };
  plot.ondblclick = onDoubleClick;
}

function point(plot, event) {
  const data = paintedData();
  if (!data) return;
  const box = plot.getBoundingClientRect();
  const secondsPerPixel = (paintedEdge() - data.start) / (box.width - MARGIN.l - MARGIN.r);
  const at = data.start + (event.clientX - box.left - MARGIN.l) * secondsPerPixel;
  const reach = event.pointerType === "mouse" ? REACH.mouse : REACH.finger;
  pointed = { at: clamp(at, data.start, data.end), reach: reach * secondsPerPixel };
  redraw();
}

function stopPointing() {
  pointed = null;
  dragStart = null;
  redraw();
}

function draggedPeriod() {
  if (dragStart == null || Math.abs(pointed.at - dragStart) <= pointed.reach) return null;
  return { start: Math.min(dragStart, pointed.at), end: Math.max(dragStart, pointed.at) };
}

/** A line at the pointer, or a shade over the period that is being dragged. */
export function cursor() {
  if (!pointedTime()) return null;
  const data = paintedData();
  const percent = (at) => (100 * (at - data.start)) / (paintedEdge() - data.start);
  const { start, end } = draggedPeriod() ?? { start: pointed.at, end: pointed.at };
  const mark = h("div", { style: `left: ${percent(start)}%; right: ${100 - percent(end)}%` });
  return h("div.cursor", { style: `inset: ${MARGIN.t}px ${MARGIN.r}px ${MARGIN.b}px ${MARGIN.l}px` }, mark);
}
