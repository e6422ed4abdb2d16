// Retraining, the model that waits for approval, and the models before.

import { get, post, under } from "../client/api.js";
import { feed } from "../client/feed.js";
import { state } from "../client/state.js";
import { action } from "../parts/actions.js";
import { ask } from "../parts/dialog.js";
import { h } from "../parts/dom.js";
import { optionalReasonField } from "../parts/fields.js";
import { badge, fault, loaded, notice } from "../parts/notices.js";
import { column, Pager, table } from "../parts/table.js";
import { number, withUnit } from "../text/numbers.js";
import { toMinute } from "../text/time.js";
import { sentence } from "../text/words.js";
import { gain } from "./inputs.js";
import { tuning } from "./tuning.js";

const STATES = {
  serving: { words: "Serving", tone: "normal" },
  shadow: { words: "To approve", tone: "warning" },
  retired: { words: "Retired", tone: "off" },
  rejected: { words: "Rejected", tone: "off" },
};

const models = feed(get);
const pager = new Pager(1000);
let watched = {}; // The retrain that this page asked for or saw running: its `id`, and the `situation` that it left.

const isTraining = (sensor) => ["queued", "running"].includes(sensor.retrain.state);

export function modelTab(sensor) {
  const error = (value) => withUnit(number(value, 3), sensor.unit);
  const columns = [
    column("Model", (model) => model.version, "number"),
    column("Trained", (model) => toMinute(model.trained_at), "tight"),
    column("State", (model) => badge(STATES[model.state]), "tight"),
    column("Error", (model) => error(model.error), "number"),
    column("Model before", (model) => error(model.serving_error), "number"),
    column("C", (model) => number(model.C, 3), "number.minor"),
    column("σ", (model) => number(model.sigma, 3), "number.minor"),
    column("Assays", (model) => model.assays, "number.minor"),
    column("Verdict", (model) => sentence(model.verdict)),
  ];
  const history = models(under(sensor, "models"), { limit: pager.limit });
  const waiting = history.data?.find((model) => model.version === sensor.shadow);
  const serving = history.data?.find((model) => model.state === "serving");
  return [
    h("div.bar", buttons(sensor), h("span.last", schedule(sensor))),
    h("div.retrain", { role: "status" }, !state.lost && retrainNotice(sensor)),
    waiting && approval(waiting, sensor),
    serving && tuning(serving),
    loaded(history, (rows) => [
      table(columns, rows, (model) => model.version, "No model has been trained yet."),
      pager.button(rows),
    ]),
  ];
}

function buttons(sensor) {
  const retrainOptions = { name: "retrain", kind: "primary", barred: whyNotRetrain(sensor) };
  const rollBackOptions = { barred: sensor.can_roll_back ? "" : "There is no earlier model to go back to." };
  return [
    action("Retrain…", "operator", () => askToRetrain(sensor), retrainOptions),
    action("Roll back…", "operator", () => askToRollBack(sensor), rollBackOptions),
    sensor.held && action("Release…", "operator", () => askToRelease(sensor)),
  ];
}

function whyNotRetrain(sensor) {
  if (sensor.held) return "A rollback is in force. Release it first.";
  return isTraining(sensor) ? "A retrain is already under way." : "";
}

function schedule(sensor) {
  if (sensor.held) return badge({ words: "Rolled back: no retunes until it is released", tone: "warning" });
  return sensor.next_retune && `Next retune ${toMinute(sensor.next_retune)}`;
}

function retrainNotice(sensor) {
  const { retrain } = sensor;
  if (retrain.state === "failed") return fault(retrain.message);
  if (isTraining(sensor)) {
    watched = { id: retrain.id };
    const progress = h("progress", { value: retrain.progress, "aria-label": "Retraining" });
    return notice("waiting", h("strong", "Retraining: "), retrain.message, progress);
  }
  if (retrain.id !== watched.id) return null;
  // The message speaks of the moment when the retrain ended. A decision or an assay since then may have made it untrue.
  const situation = JSON.stringify([sensor.model?.version, sensor.shadow, sensor.held, sensor.assays]);
  watched.situation ??= situation;
  if (situation !== watched.situation) {
    watched = {};
    return null;
  }
  const subject = retrain.version ? `Model ${retrain.version}: ` : "No new model: ";
  return notice("normal", h("strong", subject), sentence(retrain.message));
}

function askToRetrain(sensor) {
  async function send({ why }) {
    const retrain = await post(under(sensor, "retrain"), { why });
    watched = { id: retrain.id };
  }
  ask({
    title: `Retrain: ${sensor.name}`,
    text: "A new model is tuned on the assays so far and tested against the present one, which serves meanwhile.",
    fields: optionalReasonField,
    verb: "Retrain",
    send,
  });
}

// Each request names the models that its dialog named. The daemon refuses it if they are others by then.

function askToRollBack(sensor) {
  const serving = sensor.model?.version;
  const to = sensor.rollback_to;
  ask({
    title: `Roll back to model ${to}: ${sensor.name}`,
    text: `Model ${to} will serve in place of model ${serving}. Retunes stop until the rollback is released.`,
    verb: "Roll back",
    send: ({ why }) => post(under(sensor, "rollback"), { serving, to, why }),
  });
}

function askToRelease(sensor) {
  const serving = sensor.model?.version;
  ask({
    title: `Release: ${sensor.name}`,
    text: `Model ${serving} goes on serving. Retunes will run again, and a new model may take over.`,
    verb: "Release",
    send: ({ why }) => post(under(sensor, "release"), { serving, why }),
  });
}

function approval(waiting, sensor) {
  const { version } = waiting;
  const columns = [
    column("Input", (input) => input.name, "name"),
    column("Gain now", (input) => gain(sensor.model, input, sensor), "number"),
    column(`Gain of model ${version}`, (input) => gain(waiting, input, sensor), "number"),
  ];

  function decision(verb, path, text) {
    const send = ({ why }) => post(under(sensor, path), { version, why });
    return action(`${verb}…`, "engineer", () =>
      ask({ title: `${verb} model ${version}: ${sensor.name}`, text, verb, send }),
    );
  }

  const withoutIt = sensor.model
    ? `Model ${sensor.model.version} goes on serving.`
    : "No model serves until another is approved.";
  return notice(
    "warning",
    h(
      "div.bar",
      h("strong", `Model ${version} waits for approval. Do its gains make physical sense?`),
      decision("Approve", "approve", `Model ${version} will serve from the next sample.`),
      decision("Decline", "decline", `Model ${version} will be dropped. ${withoutIt}`),
    ),
    table(columns, sensor.inputs, (input) => input.name),
  );
}
