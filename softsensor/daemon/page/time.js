// Plant time. Times are seconds since 1970, and "now" is the daemon's, as a simulated plant has its own clock.

import { state } from "./state.js";

export const [MINUTE, HOUR, DAY] = [60, 3600, 86400];

export const seconds = (iso) => Date.parse(iso) / 1000;
export const iso = (at) => new Date(at * 1000).toISOString();
export const now = () => seconds(state.status.now);

const clocks = new Map();

/** How far the plant's clocks are ahead of UTC at that time. */
function offset(at) {
  const timeZone = state.status.timezone;
  if (!clocks.has(timeZone))
    clocks.set(timeZone, new Intl.DateTimeFormat("en", { timeZone, timeZoneName: "longOffset" }));
  const [, sign, hours = 0, minutes = 0] = clocks
    .get(timeZone)
    .format(at * 1000)
    .match(/GMT(?:(.)(\d+):(\d+))?/);
  return (sign === "+" ? 1 : -1) * (hours * HOUR + minutes * MINUTE);
}

/** "2027-01-31 14:30:05", from seconds or ISO text. The daemon reads the same form. */
export function toSecond(time) {
  const at = typeof time === "string" ? seconds(time) : time;
  return iso(at + offset(at))
    .slice(0, 19)
    .replace("T", " ");
}

export const toMinute = (time) => toSecond(time).slice(0, 16);

/** The daemon writes the times in its sentences in UTC. */
export const inPlantTime = (text) =>
  text.replace(/\d{4}-\d\d-\d\dT[\d:.]+Z/g, (time) => (state.status && seconds(time) ? toSecond(time) : time));

export function duration(span) {
  const [size, unit] = [
    [DAY, "d"],
    [HOUR, "h"],
    [MINUTE, "min"],
  ].find(([size]) => span >= 2 * size) ?? [1, "s"];
  return `${Number((span / size).toFixed(size < HOUR ? 0 : 1))} ${unit}`;
}

export const ago = (time) => `${duration(Math.max(0, now() - seconds(time)))} ago`;

const TICK_STEPS = [
  ...[1, 2, 5, 10, 15, 30].map((count) => count * MINUTE),
  ...[1, 2, 3, 6, 12].map((count) => count * HOUR),
  ...[1, 2, 7, 14, 28].map((count) => count * DAY),
];

/** Round plant times for an axis that runs in UTC, so that a clock change never folds a line back on itself. */
export function ticks(start, end, most) {
  const step = TICK_STEPS.find((step) => (end - start) / step <= most) ?? end - start;
  const found = [];
  for (let wall = Math.ceil((start + offset(start)) / step) * step; wall <= end + offset(end); wall += step) {
    const at = wall - offset(wall - offset(wall));
    const [date, clock] = toMinute(at).split(" ");
    // A time that the clocks skip has no place on the axis.
    if (at + offset(at) === wall) found.push({ at, label: clock === "00:00" ? date : clock });
  }
  return found;
}
