// The value, and how far it can be trusted. Each part is one function, in the order in which an operator needs them.

import { outlookFacts, specNotice } from "../advice/spec.js";
import { post, under } from "../client/api.js";
import { state } from "../client/state.js";
import { flaggedAssays, heldBackNotices } from "../lab/held_back.js";
import { action } from "../parts/actions.js";
import { ask } from "../parts/dialog.js";
import { h } from "../parts/dom.js";
import { fact, facts, notice } from "../parts/notices.js";
import { estimate, interval, number, signed, withUnit } from "../text/numbers.js";
import { ago, duration } from "../text/time.js";
import { readable, sentence, STATUSES } from "../text/words.js";

const ASSAYS_FOR_A_SCORE = 5;

export function faceplate(sensor) {
  return h(
    "section.card.faceplate",
    { "aria-label": "Estimate" },
    h("h1", sensor.name),
    reading(sensor),
    outlookFacts(sensor),
    h(
      "div.notices",
      { role: "status" },
      specNotice(sensor),
      status(sensor),
      h("div.notices", heldBackNotices(sensor)),
      warnings(sensor),
    ),
    facts(
      !state.lost && forControl(sensor),
      !state.lost && product(sensor),
      tolerance(sensor),
      !state.lost && lastAssay(sensor),
      scores(sensor),
    ),
    serviceButton(sensor),
  );
}

function reading(sensor) {
  if (sensor.value == null) return h("div", h("p.reading.absent", h("strong", "No value")));
  return h(
    "div",
    h("p.reading", h("strong", estimate(sensor.value, sensor)), " ", h("span", sensor.unit)),
    h("p.interval", "90% interval ", h("strong", interval(sensor)), ` · ${duration(sensor.age)} old`),
  );
}

const whatToDo = (remedy) => remedy && h("p", h("b", "What to do: "), readable(remedy));

function status(sensor) {
  const { words, tone } = STATUSES[sensor.status];
  const reason = sensor.reason.replace(/^collecting: /, "");
  const isCollecting = sensor.status === "collecting" && sensor.causes.includes("collecting");
  const progress = h("progress", { value: sensor.assays, max: sensor.min_assays, "aria-label": "Assays collected" });
  return h(
    `div.notice.status.${tone}`,
    h("div", h("strong", words), reason && h("p", sentence(reason)), isCollecting && progress, whatToDo(sensor.remedy)),
  );
}

/** What needs attention, and does not by itself take the value out of control. */
function warnings(sensor) {
  const isShownWithButtons = ({ cause }) => cause === "assays_held" && flaggedAssays(sensor).length > 0;
  const noticed = sensor.notices.filter((one) => !isShownWithButtons(one));
  return [
    noticed.map(({ text, remedy }) => notice("warning", h("p", sentence(text)), whatToDo(remedy))),
    sensor.problems.map((problem) => notice("warning", sentence(problem))),
  ];
}

function forControl(sensor) {
  if (sensor.ok_for_control) {
    return fact("For control", `OK, at ${withUnit(estimate(sensor.control_value, sensor), sensor.unit)}`);
  }
  const reason = sensor.control_reason && `: ${readable(sensor.control_reason)}`;
  return fact("For control", [h("b", "Not OK"), reason]);
}

/** The grade that is being made, and what the analyser says of it. */
function product({ grade, analyser, unit }) {
  return [grade != null && fact("Grade", grade), analyser && analyserFacts(analyser, unit)];
}

function analyserFacts({ value, bias, correction }, unit) {
  const reading = fact("Analyser", value == null ? "No reading" : withUnit(number(value), unit));
  if (bias == null) return [reading, fact("Analyser less lab", "Not yet known")];
  return [
    reading,
    fact("Analyser less lab", withUnit(signed(bias, 2), unit)),
    fact("Analyser's correction", withUnit(signed(correction, 2), unit)),
  ];
}

function tolerance(sensor) {
  return sensor.tolerance != null && fact("Tolerance", withUnit(`±${number(sensor.tolerance)}`, sensor.unit));
}

const lastAssay = (sensor) => fact("Last assay drawn", sensor.last_assay_at ? ago(sensor.last_assay_at) : "never");

function scores({ recent, unit }) {
  if (!recent || recent.assays < ASSAYS_FOR_A_SCORE) return null;
  return [
    fact(`Error over ${recent.assays} assays`, withUnit(number(recent.rmse, 2), unit)),
    fact("Error of the last lab value", withUnit(number(recent.last_lab_rmse, 2), unit)),
  ];
}

function serviceButton(sensor) {
  const verb = sensor.in_service ? "Take out of service" : "Return to service";
  const text = sensor.in_service
    ? "It will publish no value and will not be OK for control, so a loop that uses it must go to manual."
    : "It will publish its value again. It becomes OK for control once its status has stayed good.";
  const send = ({ why }) => post(under(sensor, "service"), { in_service: !sensor.in_service, why });
  return action(`${verb}…`, "operator", () => ask({ title: `${verb}: ${sensor.name}`, text, verb, send }));
}
