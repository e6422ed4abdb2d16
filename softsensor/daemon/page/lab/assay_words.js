// An assay, and what became of it, in words.

import { labValue, withUnit } from "../text/numbers.js";
import { toMinute, toSecond } from "../text/time.js";

export const resultWords = (value, sensor) => withUnit(labValue(value), sensor.unit);

export const assayWords = (assay, sensor) => `${resultWords(assay.value, sensor)}, drawn ${toMinute(assay.drawn_at)}`;

/** One sentence for each change since it was first stored: by whom, when, how, and what it was before. */
export function revisionWords({ revisions }, sensor) {
  return revisions.slice(1).map((revision, index) => {
    let done = `Changed by ${revision.who}, ${toMinute(revision.at)}`;
    if (revision.cause) done += ` (${revision.cause})`;
    const was = whatDiffered(revisions[index], revision, sensor);
    return was ? `${done}; it was ${was}.` : `${done}.`;
  });
}

export function whatDiffered(before, after, sensor) {
  const parts = [];
  if (before.value !== after.value) parts.push(resultWords(before.value, sensor));
  if (before.drawn_at !== after.drawn_at) parts.push(`drawn ${toSecond(before.drawn_at)}`);
  return parts.join(", ");
}
