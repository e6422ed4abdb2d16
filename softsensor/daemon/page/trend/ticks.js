// The time axis runs in UTC, so that a clock change never folds a line back on itself. Its ticks are in plant time.

import { DAY, HOUR, MINUTE, offset, toMinute } from "../text/time.js";

const STEPS = [
  ...[1, 2, 5, 10, 15, 30].map((count) => count * MINUTE),
  ...[1, 2, 3, 6, 12].map((count) => count * HOUR),
  ...[1, 2, 3, 7, 14, 28].map((count) => count * DAY),
];

/** About `most` round plant times at the most, each as `{at, label}`. */
export function ticks(start, end, most) {
  const span = end - start;
  const step = STEPS.find((candidate) => span / candidate <= most) ?? span;
  const firstOnWall = Math.ceil((start + offset(start)) / step) * step;
  const lastOnWall = end + offset(end);
  const found = [];
  for (let onWall = firstOnWall; onWall <= lastOnWall; onWall += step) {
    const roughly = onWall - offset(onWall);
    const at = onWall - offset(roughly);
    const isSkippedByClockChange = at + offset(at) !== onWall;
    if (isSkippedByClockChange) continue;
    const [date, clock] = toMinute(at).split(" ");
    found.push({ at, label: clock === "00:00" ? date : clock });
  }
  return found;
}
