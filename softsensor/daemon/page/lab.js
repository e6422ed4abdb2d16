// Noting a sample as it is drawn, and entering its result.

import { action, obstacle } from "./actions.js";
import { get, post, under } from "./api.js";
import { assayWords, verdict } from "./assays.js";
import { h } from "./dom.js";
import { fault, field, notice, TIME_HINT } from "./parts.js";
import { feed, redraw, refresh, state } from "./state.js";
import { toSecond } from "./time.js";
import { typedNumber } from "./words.js";

const waitingDraws = feed(get);
let answer = {};
let isSending = false;

/** `send` returns a view of its answer. After a refusal the form keeps what was typed. */
async function submit(form, send) {
  if (isSending) return;
  isSending = true;
  redraw();
  const view = await send(form.elements).catch((error) => () => fault(error.message));
  isSending = false;
  refresh();
  answer = { view, changes: state.changes };
  redraw();
}

// The next action may correct the assay, so an answer is shown only until then.
const lastAnswer = () =>
  isSending ? notice("waiting", "Sending…") : answer.changes === state.changes && answer.view();

export function labEntry(sensor) {
  const draws = waitingDraws(under(sensor, "draws")).data ?? [];

  async function enter({ result, drawn, sample }) {
    // A noted draw is known by its exact time, which has more digits than the field shows.
    const noted = draws.find((draw) => toSecond(draw.drawn_at) === drawn.value.trim());
    const body = {
      value: typedNumber(result.value),
      drawn_at: noted?.drawn_at ?? drawn.value,
      sample_id: sample.value,
    };
    const assay = await post(under(sensor, "assays"), body);
    result.form.reset();
    return () => verdict(assay, `${assayWords(assay, sensor)}.`);
  }

  async function note({ sample }) {
    const draw = await post(under(sensor, "draws"), { sample_id: sample.value });
    sample.value = "";
    return () => notice("normal", `Sample noted at ${toSecond(draw.drawn_at)}.`);
  }

  function onsubmit(event) {
    event.preventDefault();
    submit(event.target, enter);
  }

  const barred = obstacle("lab");
  return h(
    "form.card.lab",
    { onsubmit, "aria-label": "Lab result" },
    h("h2", "Lab result"),
    h(
      "div.pair",
      field(sensor.unit ? `Result (${sensor.unit})` : "Result", {
        name: "result",
        inputmode: "decimal",
        required: true,
      }),
      field("Sample id (optional)", { name: "sample", maxlength: 100 }),
    ),
    field("Drawn at (plant time)", { name: "drawn", maxlength: 64 }, TIME_HINT),
    h(
      "div.bar",
      action("Enter result", "lab", null, { type: "submit", kind: "primary" }),
      action("Sample taken now", "lab", (event) => submit(event.target.form, note)),
    ),
    barred && h("small", barred),
    h("div.answer", { role: "status" }, lastAnswer()),
    draws.length > 0 && h("div", h("h2", "Waiting for a result"), h("ul.draws", [...draws].reverse().map(waiting))),
  );
}

function waiting(draw) {
  function fill({ target: { form } }) {
    form.elements.drawn.value = toSecond(draw.drawn_at);
    form.elements.sample.value = draw.sample_id;
    form.elements.result.focus();
  }
  const words = [toSecond(draw.drawn_at), draw.sample_id].filter(Boolean).join(" · ");
  return h("li", { "data-key": draw.drawn_at }, h("span", words), action("Fill in", "lab", fill, { kind: "small" }));
}
