// What a move would do, and the setting for a goal. It only asks: nothing is written to the plant.

import { get, under } from "../client/api.js";
import { feed } from "../client/feed.js";
import { redraw, state } from "../client/state.js";
import { h } from "../parts/dom.js";
import { choice, field } from "../parts/fields.js";
import { notice } from "../parts/notices.js";
import { column, table } from "../parts/table.js";
import { number, toDigitsOf, typedNumber, withUnit } from "../text/numbers.js";
import { duration } from "../text/time.js";
import { sentence } from "../text/words.js";
import { chanceWords } from "./spec.js";

// Of the response's 41 rows. They are closer together early on, where it changes most.
const ROWS_SHOWN = [0, 5, 10, 20, 40];

const staysOnSpec = (most) => ({
  label: "Chance of on spec (%)",
  example: "95",
  needsSpec: true,
  ask: (move, text) => ["setting", { move, chance: typedNumber(text.replace("%", "")) / 100, most }],
});

// By their words in the form. `ask` gives the path and the query.
const QUESTIONS = {
  "What if it is moved?": {
    label: "Change, or new setting",
    example: "+5%, -1.5 or 42",
    ask: (input, text) => ["whatif", { move: `${input}=${text}` }],
  },
  "Which setting reaches a value?": {
    label: "Value to reach",
    example: "",
    ask: (move, text) => ["setting", { move, target: typedNumber(text) }],
  },
  "What is the least that stays on spec?": staysOnSpec(false),
  "What is the most that stays on spec?": staysOnSpec(true),
};

const answers = feed(get);
let chosen = Object.keys(QUESTIONS)[0];
let chosenInput;
let asked = {}; // `request` for `sensor`, or the `fault` in what was typed.

/** The answer is renewed as the plant moves, and is dropped once it cannot be. */
function answerFor(sensor) {
  if (asked.sensor !== sensor.name || state.lost) return {};
  if (asked.fault) return { error: asked.fault };
  const [path, query] = asked.request;
  const latest = answers(under(sensor, path), query);
  if (!latest.isCurrent || (latest.isOld && !latest.error)) return { isLoading: true };
  return latest.error ? { error: latest.error } : { response: latest.data };
}

/** For the trend to draw. */
export const askedResponse = (sensor) => (location.hash === "#whatif" ? answerFor(sensor).response : undefined);

export function whatIfTab(sensor) {
  const { response, error, isLoading } = answerFor(sensor);
  return [
    form(sensor),
    h(
      "div.advice",
      { role: "status" },
      error && notice("warning", h("b", "No advice. "), sentence(error)),
      isLoading && h("p.empty", "Working it out…"),
      response && responseView(response, sensor),
    ),
  ];
}

function form(sensor) {
  function onsubmit(event) {
    event.preventDefault();
    const { input, amount } = event.target.elements;
    try {
      asked = { sensor: sensor.name, request: QUESTIONS[chosen].ask(input.value, amount.value) };
    } catch (error) {
      asked = { sensor: sensor.name, fault: error.message };
    }
    redraw();
  }
  function onchange({ target }) {
    if (target.name === "amount") return;
    chosen = target.form.elements.question.value;
    chosenInput = target.form.elements.input.value;
    asked = {};
    redraw();
  }
  const questions = Object.keys(QUESTIONS).filter((words) => sensor.spec || !QUESTIONS[words].needsSpec);
  const { label, example } = QUESTIONS[chosen];
  const inputs = sensor.inputs.map((input) => input.name);
  return h(
    "form.bar.question",
    { onsubmit, onchange },
    choice("Input", "input", inputs, chosenInput),
    choice("Question", "question", questions, chosen),
    field(label, { name: "amount", required: true, maxlength: 40, placeholder: example }),
    h("button.primary", "Ask"),
    h("small.last", "This is advice. Nothing is written to the plant."),
  );
}

function responseView(response, sensor) {
  const [step] = response.steps;
  const unit = sensor.inputs.find((input) => input.name === step.input)?.unit;

  function withDoubt(values, halfWidths, row) {
    const shown = (value) => toDigitsOf(value, halfWidths.at(-1));
    return withUnit(`${shown(values[row])} ± ${shown(halfWidths[row])}`, sensor.unit);
  }
  function after(row) {
    if (row === 0) return "Now";
    return row === ROWS_SHOWN.at(-1) ? "Settled" : duration(response.waits[row]);
  }
  const columns = [
    column("After", after, "tight"),
    column("Value, with its 90% interval", (row) => withDoubt(response.value, response.half_width, row), "number"),
    column("Due to the move", (row) => withDoubt(response.change, response.change_half_width, row), "number"),
    response.off_spec && column("Chance of off spec", (row) => chanceWords(response.off_spec[row]), "number"),
  ];
  return [
    h(
      "p",
      h("b", withUnit(`${step.input} from ${number(step.before)} to ${number(step.after)}`, unit)),
      ", if nothing else is moved. The trend shows it in blue.",
      response.is_at_limit && " That is the end of what the assays cover: a setting beyond it may do too.",
    ),
    response.caution && notice("warning", h("b", "Caution: "), sentence(response.caution)),
    table(columns.filter(Boolean), ROWS_SHOWN, (row) => row),
  ];
}
