// Why the value moved over the period that the trend shows.

import { get, under } from "../client/api.js";
import { feed } from "../client/feed.js";
import { h } from "../parts/dom.js";
import { notice } from "../parts/notices.js";
import { column, table } from "../parts/table.js";
import { number, toDigitsOf, withUnit } from "../text/numbers.js";
import { iso, toMinute } from "../text/time.js";
import { count, sentence } from "../text/words.js";
import { currentPeriod } from "../trend/period.js";

const PARTS_IN_SUMMARY = 3;

const explanations = feed(get);

function explanationOf(sensor) {
  const { span, end } = currentPeriod();
  const query = end ? { start: iso(end - span), end: iso(end) } : { start: `${span}s ago`, end: "now" };
  const latest = explanations(under(sensor, "explain"), query);
  return latest.isCurrent ? latest : {};
}

/** The largest first. */
function partsOf(found, sensor) {
  function ofInput(part) {
    const unit = sensor.inputs.find((input) => input.name === part.input)?.unit;
    const note = withUnit(`from ${number(part.before)} to ${number(part.after)}`, unit);
    return { key: `input ${part.input}`, name: part.input, change: part.change, halfWidth: part.half_width, note };
  }
  const parts = found.inputs.map(ofInput);
  if (found.grade) parts.push({ key: "grade", name: "A change of grade", change: found.grade });
  const corrections = sensor.analyser ? "The lab and the analyser" : "The lab's corrections";
  parts.push({ key: "lab", name: corrections, change: found.lab, note: count(found.assays, "new assay") });
  if (found.start_version !== found.end_version) {
    const note = `model ${found.start_version} gave way to model ${found.end_version}`;
    parts.push({ key: "model", name: "A new model", change: found.model, note });
  }
  return parts.sort((one, other) => Math.abs(other.change) - Math.abs(one.change));
}

/** All to the same decimals, so that they are seen to add up. */
function formatter(parts) {
  const scale = Math.abs(parts[0].change) / 10;
  return (value, isSigned = true) => (isSigned && value > 0 ? "+" : "") + toDigitsOf(value, scale);
}

/** One line for the trend's caption. */
export function whySummary(sensor) {
  const { data, error } = explanationOf(sensor);
  if (!data || error) return null;
  const parts = partsOf(data, sensor);
  const shown = formatter(parts);
  const largest = parts.slice(0, PARTS_IN_SUMMARY).map((part) => `${part.name} ${shown(part.change)}`);
  return `Moved ${withUnit(shown(data.change), sensor.unit)}: ${largest.join(", ")}.`;
}

export function whyTab(sensor) {
  const { data, error } = explanationOf(sensor);
  if (error) return notice("normal", sentence(error));
  if (!data) return h("p.empty", "Loading…");
  const parts = partsOf(data, sensor);
  const shown = formatter(parts);
  const columns = [
    column("Due to", (part) => part.name, "name"),
    column(withUnit("Change", sensor.unit && `(${sensor.unit})`), (part) => shown(part.change), "number"),
    column("90% interval", (part) => part.halfWidth != null && `±${shown(part.halfWidth, false)}`, "number"),
    column("", (part) => bar(part.change / Math.abs(parts[0].change || 1)), "spark"),
    column("What reached the product", (part) => part.note),
  ];
  return [
    h(
      "div.bar",
      h(
        "p",
        `From ${toMinute(data.start)} to ${toMinute(data.end)} the value moved by `,
        h("b", withUnit(shown(data.change), sensor.unit)),
        `, from ${shown(data.start_value, false)} to ${shown(data.end_value, false)}.`,
      ),
      h("small.last", "This is the trend's period. Drag across the trend to choose another."),
    ),
    table(columns, parts, (part) => part.key),
  ];
}

/** From the middle, for a share between -1 and 1. */
function bar(share) {
  const style = `margin-left: ${50 * Math.min(1 + share, 1)}%; width: ${50 * Math.abs(share)}%`;
  return h("div.share", h("div", { style }));
}
