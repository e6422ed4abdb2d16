// The product against its spec, now and where it is heading.

import { h } from "../parts/dom.js";
import { fact, facts, notice } from "../parts/notices.js";
import { estimate, number, percent, withUnit } from "../text/numbers.js";
import { duration } from "../text/time.js";
import { sentence } from "../text/words.js";

// From this chance on, off spec is more likely than not.
const LIKELY = 0.5;

export const limits = (spec) => [spec?.low, spec?.high].filter((limit) => limit != null);

function specWords({ spec, unit }) {
  const [low, high] = [number(spec.low, 7), number(spec.high, 7)];
  if (spec.low == null) return withUnit(`at most ${high}`, unit);
  return withUnit(spec.high == null ? `at least ${low}` : `${low} to ${high}`, unit);
}

/** No chance is shown as certain. */
export function chanceWords(chance) {
  if (chance < 0.005) return "under 1%";
  return chance >= 0.995 ? "over 99%" : percent(chance);
}

const isOutside = (value, spec) =>
  value != null && (value < (spec.low ?? -Infinity) || value > (spec.high ?? Infinity));

/** Empty while all is well, or nothing is known. */
export function specWarning(sensor) {
  if (sensor.off_spec == null) return "";
  if (sensor.off_spec >= LIKELY) return "the product is probably off spec";
  if (isOutside(sensor.ahead, sensor.spec)) return `the product is heading off spec within ${duration(sensor.look_ahead)}`;
  return isOutside(sensor.settled, sensor.spec) ? "the product will settle off spec if nothing is moved" : "";
}

export function outlookFacts(sensor) {
  const value = (coming) => h("b", withUnit(estimate(coming, sensor), sensor.unit));
  return facts(
    sensor.spec && fact("Spec", specWords(sensor)),
    sensor.off_spec != null && fact("Chance of off spec", h("b", chanceWords(sensor.off_spec))),
    sensor.ahead != null && fact(`In ${duration(sensor.look_ahead)}`, value(sensor.ahead)),
    sensor.settled != null && fact("Settles at", value(sensor.settled)),
  );
}

export function specNotice(sensor) {
  const warning = specWarning(sensor);
  return Boolean(warning) && notice("warning", h("b", sentence(warning)), " ", h("a", { href: "#whatif" }, "Find a setting"));
}
