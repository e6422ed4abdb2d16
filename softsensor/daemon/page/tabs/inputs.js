// Each input's reading and quality, its course over the trend's period, and what the model makes of it.

import { labInputResults } from "../lab/lab_inputs.js";
import { h } from "../parts/dom.js";
import { badge } from "../parts/notices.js";
import { column, table } from "../parts/table.js";
import { NONE, number, signed, withUnit } from "../text/numbers.js";
import { duration, toMinute } from "../text/time.js";
import { capital, readable } from "../text/words.js";
import { trendOf } from "../trend/period.js";
import { sparkline } from "../trend/sparkline.js";
import { chartedInput, toggleInput } from "../trend/trend.js";

// Every other quality is a warning.
const TONES = { good: "normal", unknown: "off", maintenance: "off" };

/** The steady-state gain, in plant units. */
export function gain(model, input, sensor) {
  const learnt = model?.inputs[input.name];
  if (!learnt) return NONE;
  return `${withUnit(signed(learnt.gain), sensor.unit)} per ${input.unit || "unit"}`;
}

export function inputsTab(sensor) {
  function learntTime(input, key) {
    const learnt = sensor.model?.inputs[input.name];
    return learnt ? duration(learnt[key]) : NONE;
  }
  const { data } = trendOf(sensor);
  const columns = [
    column("Input", (input) => [h("b", input.name), source(input) && h("small.revision", source(input))], "name"),
    column("Reading", (input) => input.text ?? withUnit(number(input.value), input.unit), "number"),
    column("Quality", quality),
    column("Over the trend's period", (input) => sparkline(data, input.name), "spark"),
    column("Gain", (input) => gain(sensor.model, input, sensor), "number"),
    column("Dead time", (input) => learntTime(input, "dead_time"), "number.minor"),
    column("Lag", (input) => learntTime(input, "lag"), "number.minor"),
    column("", chartButton, "actions"),
  ];
  const faulty = sensor.inputs.filter((input) => input.quality !== "good");
  const good = sensor.inputs.filter((input) => input.quality === "good");
  return [
    table(columns, [...faulty, ...good], (input) => input.name, "No sample has been read yet."),
    sensor.inputs.filter((input) => input.kind === "lab").map((input) => labInputResults(sensor, input)),
  ];
}

/** Nothing for an input that is a plain tag. */
function source(input) {
  if (input.kind === "lab") return input.drawn_at ? `lab, drawn ${toMinute(input.drawn_at)}` : "lab";
  if (input.kind === "calculated") return `= ${input.expression}`;
  return { tag: "read, but no input", sensor: "another sensor's value" }[input.kind];
}

function quality(input) {
  const words = capital(input.quality.replaceAll("_", " "));
  return [badge({ words, tone: TONES[input.quality] ?? "warning" }), " ", readable(input.problem)];
}

function chartButton({ name }) {
  const attributes = { "aria-pressed": String(chartedInput() === name), "aria-label": `Chart ${name}` };
  return h("button.small", { ...attributes, onclick: () => toggleInput(name) }, "Chart");
}
