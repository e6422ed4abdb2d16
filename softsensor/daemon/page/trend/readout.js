// The words for what is under the pointer.

import { assayWords } from "../lab/assay_words.js";
import { estimate, interval, number, signed, withUnit } from "../text/numbers.js";
import { seconds, toSecond } from "../text/time.js";
import { ASSAY_STATES, STATUSES } from "../text/words.js";

/** An assay within reach comes before the line. */
export function readout({ trend, assays }, { at, reach }, input, sensor) {
  const marked = assays.filter((assay) => assay.state !== "retracted");
  const drawTimes = marked.map((assay) => seconds(assay.drawn_at));
  const assay = marked[nearest(drawTimes, at, reach)];
  if (assay) return assayReadout(assay, sensor);
  const row = nearest(trend.times, at, Math.max(reach, sensor.sample_period));
  if (row == null) return `${toSecond(at)} · no value`;
  return sampleReadout(trend, row, input, sensor);
}

/** The index of the nearest time, or null if none is within reach. */
function nearest(times, at, reach) {
  let best = null;
  let bestDistance = reach;
  for (const [index, time] of times.entries()) {
    const distance = Math.abs(time - at);
    if (distance > bestDistance) continue;
    best = index;
    bestDistance = distance;
  }
  return best;
}

function assayReadout(assay, sensor) {
  const parts = [`Assay ${assayWords(assay, sensor)}`, ASSAY_STATES[assay.state].words];
  if (assay.published != null) parts.push(`estimate then ${estimate(assay.published, assay)}`);
  return parts.join(" · ");
}

function sampleReadout(trend, row, input, sensor) {
  const band = { lower: trend.lower[row], upper: trend.upper[row] };
  const value = withUnit(estimate(trend.value[row], band), sensor.unit);
  const parts = [
    toSecond(trend.times[row]),
    trend.value[row] == null ? "no value" : `${value} (${interval(band)})`,
    STATUSES[trend.status[row]].words,
  ];
  if (trend.bias[row] != null) parts.push(`bias ${signed(trend.bias[row], 2)}`);
  if (input) parts.push(`${input} ${number(trend.inputs[input]?.[row])}`);
  return parts.join(" · ");
}
