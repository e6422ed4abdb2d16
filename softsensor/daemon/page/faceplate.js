// The value, and how far it can be trusted.

import { action, ask } from "./actions.js";
import { post, under } from "./api.js";
import { h } from "./dom.js";
import { facts, notice } from "./parts.js";
import { state } from "./state.js";
import { ago, duration } from "./time.js";
import { estimate, interval, number, sentence, STATUSES, withUnit } from "./words.js";

const ASSAYS_FOR_A_SCORE = 5;

export function faceplate(sensor) {
  const { value, unit, recent } = sensor;
  const isScored = recent?.assays >= ASSAYS_FOR_A_SCORE;
  return h(
    "section.card.faceplate",
    { "aria-label": "Estimate" },
    h("h1", sensor.name),
    value == null
      ? h("p.reading.absent", h("strong", "No value"))
      : h("p.reading", h("strong", estimate(value, sensor)), " ", h("span", unit)),
    value != null && h("p.interval", "90% interval ", h("strong", interval(sensor)), ` · ${duration(sensor.age)} old`),
    h(
      "div",
      { role: "status" },
      status(sensor),
      sensor.problems.map((problem) => notice("warning", sentence(problem))),
    ),
    facts([
      !state.lost && ["For control", control(sensor)],
      sensor.tolerance != null && ["Tolerance", withUnit(`±${number(sensor.tolerance)}`, unit)],
      !state.lost && ["Last assay drawn", sensor.last_assay_at ? ago(sensor.last_assay_at) : "never"],
      isScored && [`Error over ${recent.assays} assays`, withUnit(number(recent.rmse, 2), unit)],
      isScored && ["Error of the last lab value", withUnit(number(recent.last_lab_rmse, 2), unit)],
    ]),
    serviceButton(sensor),
  );
}

function status(sensor) {
  const [words, tone] = STATUSES[sensor.status];
  const isCollecting = sensor.status === "collecting" && sensor.causes.includes("collecting");
  return h(
    `div.notice.status.${tone}`,
    h(
      "div",
      h("strong", words),
      sensor.reason && h("p", sentence(sensor.reason.replace(/^collecting: /, ""))),
      isCollecting && h("progress", { value: sensor.assays, max: sensor.min_assays, "aria-label": "Assays collected" }),
      sensor.remedy && h("p", h("b", "What to do: "), sensor.remedy),
    ),
  );
}

function control(sensor) {
  if (!sensor.ok_for_control) return h("b", sensor.status === "good" ? "Not OK: waiting or clamped" : "Not OK");
  return `OK, at ${withUnit(estimate(sensor.control_value, sensor), sensor.unit)}`;
}

function serviceButton(sensor) {
  const verb = sensor.in_service ? "Take out of service" : "Return to service";
  const text = sensor.in_service
    ? "It will publish no value and will not be OK for control, so a loop that uses it must go to manual."
    : "It will publish its value again. It becomes OK for control once its status has stayed good.";
  const send = ({ why }) => post(under(sensor, "service"), { in_service: !sensor.in_service, why });
  return action(`${verb}…`, "operator", () => ask({ title: `${verb}: ${sensor.name}`, text, verb, send }));
}
