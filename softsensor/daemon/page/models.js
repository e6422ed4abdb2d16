// Retraining, the model that waits for approval, and the models before.

import { action, ask, reasonField } from "./actions.js";
import { get, post, under } from "./api.js";
import { h } from "./dom.js";
import { gain } from "./inputs.js";
import { badge, loaded, notice, pager, table } from "./parts.js";
import { feed, state } from "./state.js";
import { toMinute } from "./time.js";
import { number, sentence, withUnit } from "./words.js";

const STATES = {
  serving: ["Serving", "normal"],
  shadow: ["To approve", "warning"],
  retired: ["Retired", "off"],
  rejected: ["Rejected", "off"],
};
const models = feed(get);
const pages = pager(1000);
const isTraining = ({ retrain }) => ["queued", "running"].includes(retrain.state);

export function modelTab(sensor) {
  const error = (value) => withUnit(number(value, 3), sensor.unit);
  const columns = [
    ["Model", (model) => model.version, "number"],
    ["Trained", (model) => toMinute(model.trained_at), "tight"],
    ["State", (model) => badge(STATES[model.state]), "tight"],
    ["Error", (model) => error(model.error), "number"],
    ["Model before", (model) => error(model.serving_error), "number"],
    ["C", (model) => number(model.C, 3), "number"],
    ["σ", (model) => number(model.sigma, 3), "number"],
    ["Assays", (model) => model.assays, "number.minor"],
    ["Verdict", (model) => sentence(model.verdict)],
  ];
  const history = models(under(sensor, "models"), { limit: pages.limit });
  const shadow = history.data?.find(({ version }) => version === sensor.shadow);
  return [
    h("div.bar", buttons(sensor), h("span.last", schedule(sensor))),
    h("div.retrain", { role: "status" }, !state.lost && progress(sensor)),
    shadow && approval(sensor, shadow),
    loaded(history, (rows) => [
      table(columns, rows, ({ version }) => version, "No model has been trained yet."),
      pages.button(rows),
    ]),
  ];
}

function button(sensor, verb, role, path, { text, extra, optional, ...attributes }) {
  const send = ({ why }) => post(under(sensor, path), { ...extra, why });
  const run = () => ask({ title: `${verb}: ${sensor.name}`, text, fields: [reasonField(!optional)], verb, send });
  return action(`${verb}…`, role, run, attributes);
}

const buttons = (sensor) => [
  button(sensor, "Retrain", "operator", "retrain", {
    text: "A new model is tuned on the assays so far and tested against the present one, which serves meanwhile.",
    optional: true,
    name: "retrain",
    kind: "primary",
    barred: isTraining(sensor) ? "A retrain is already under way." : "",
  }),
  button(sensor, "Roll back", "operator", "rollback", {
    text: `The model before model ${sensor.model?.version} will serve again. Retunes stop until the rollback is released.`,
    barred: sensor.can_roll_back ? "" : "There is no earlier model to go back to.",
  }),
  sensor.held &&
    button(sensor, "Release", "operator", "release", {
      text: "Retunes will run again, and a new model may take over.",
    }),
];

function schedule(sensor) {
  if (sensor.held) return badge(["Rolled back: no retunes until it is released", "warning"]);
  return sensor.next_retune && `Next retune ${toMinute(sensor.next_retune)}`;
}

function progress(sensor) {
  const { state, message, version, progress: value } = sensor.retrain;
  if (state === "idle") return null;
  if (state === "failed") return notice("alarm", sentence(message));
  if (isTraining(sensor)) {
    return notice(
      "waiting",
      h("strong", "Retraining: "),
      message,
      h("progress", { value, "aria-label": "Retraining" }),
    );
  }
  return notice("normal", h("strong", version ? `Model ${version}: ` : "Last retrain: "), sentence(message));
}

function approval(sensor, shadow) {
  const { version } = shadow;
  const columns = [
    ["Input", (input) => input.name, "name"],
    ["Gain now", (input) => gain(sensor.model, input, sensor), "number"],
    [`Gain of model ${version}`, (input) => gain(shadow, input, sensor), "number"],
  ];
  const decide = (verb, text) => button(sensor, verb, "engineer", verb.toLowerCase(), { text, extra: { version } });
  return notice(
    "warning",
    h(
      "div.bar",
      h("strong", `Model ${version} waits in shadow. Do its gains make physical sense?`),
      decide("Approve", `Model ${version} will serve from the next sample.`),
      decide("Decline", `Model ${version} will be dropped, and what serves now goes on serving.`),
    ),
    table(columns, sensor.inputs, ({ name }) => name),
  );
}
