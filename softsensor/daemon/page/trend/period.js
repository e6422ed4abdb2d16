// The period that the trend shows, and its data.

import { get, under } from "../client/api.js";
import { feed } from "../client/feed.js";
import { redraw } from "../client/state.js";
import { DAY, iso, MINUTE, now } from "../text/time.js";

// A shorter period would have too few samples for a line, or too few ticks for a time axis.
const FEWEST_SAMPLES = 10;
const SHORTEST_SPAN = 5 * MINUTE;
const MOST_ASSAYS = 5000;

let period = { span: DAY, end: null }; // With no end it follows the present.
let liveSpan = DAY; // To return to after a zoom.

export const currentPeriod = () => period;

export function showLatest(span = liveSpan) {
  liveSpan = span;
  period = { span, end: null };
  redraw();
}

/** A period that would reach the future follows the present instead. */
function showUntil(end, span) {
  period = { span, end: end < now() ? end : null };
  redraw();
}

export const showEarlier = () => showUntil((period.end ?? now()) - period.span / 2, period.span);
export const showLater = () => showUntil((period.end ?? now()) + period.span / 2, period.span);

export function zoomTo(start, end, sensor) {
  const span = Math.round(Math.max(end - start, SHORTEST_SPAN, FEWEST_SAMPLES * sensor.sample_period));
  const middle = (start + end) / 2;
  showUntil(middle + span / 2, span);
}

/** What is already on its way. The daemon declines while there is no value, and the trend then ends at the present. */
const loadOutlook = (name) => get(under({ name }, "whatif")).catch(() => null);

async function load(name, samplePeriod, looksAhead, { span, end }) {
  // One sample more on each side takes the line to the edges of the chart.
  const margin = Math.ceil(samplePeriod);
  const query = end
    ? { start: iso(end - span - margin), end: iso(Math.min(end + margin, now())) }
    : { start: `${span + margin}s ago`, end: "now" };
  const [trend, assays, outlook] = await Promise.all([
    get(under({ name }, "trend"), query),
    get(under({ name }, "assays"), { ...query, limit: MOST_ASSAYS }),
    looksAhead && !end ? loadOutlook(name) : null,
  ]);
  const last = end ?? Math.max(now(), trend.times.at(-1) ?? 0);
  return { trend, assays, outlook, start: last - span, end: last };
}

const trends = feed(load);

/** As a feed gives it. Its data is `{trend, assays, outlook, start, end}`. */
export const trendOf = (sensor) => trends(sensor.name, sensor.sample_period, Boolean(sensor.look_ahead), period);
