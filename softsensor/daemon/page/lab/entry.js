// The form for noting a sample as it is drawn, and for entering its result.

import { post, under } from "../client/api.js";
import { redraw, refresh } from "../client/state.js";
import { action, obstacle } from "../parts/actions.js";
import { h } from "../parts/dom.js";
import { oneLine, resultField, sampleIdField } from "../parts/fields.js";
import { fault, notice } from "../parts/notices.js";
import { TimeField, understoodAs } from "../parts/time_field.js";
import { typedNumber } from "../text/numbers.js";
import { toSecond } from "../text/time.js";
import { ASSAY_STATES, sentence } from "../text/words.js";
import { assayWords } from "./assay_words.js";
import { heldBackNotice, recentAssays } from "./held_back.js";
import { waitingDraws, waitingList } from "./waiting.js";

// For an entry that added no assay.
const ENTRY_WORDS = {
  repeat: "This sample was already entered, so nothing was added.",
  correction: "This replaces the result that you had just entered.",
};

let drawn; // The field for the draw time.
let filledFrom = null; // The waiting sample that Fill in has put in the form.
let answer = {}; // To what was sent last: an `assay`, a `draw` or a `refusal`.
let isSending = false;

const form = () => document.querySelector("form.lab");
const typedSampleId = () => oneLine(form()?.elements.sample.value ?? "");

export function labEntry(sensor) {
  drawn ??= new TimeField({
    label: "Drawn at",
    name: "drawn",
    sensor,
    rules: () => ({ purpose: "draw" }),
    required: false,
  });

  function onsubmit(event) {
    event.preventDefault();
    send(() => enterResult(sensor));
  }

  function onSampleTaken(event) {
    const isSecondOfDoubleClick = event.detail > 1;
    if (!isSecondOfDoubleClick) send(() => noteSample(sensor));
  }

  const meant = meantDraw(sensor);
  const barred = obstacle("lab");
  return h(
    "form.card.lab",
    { onsubmit, "aria-label": "Lab result" },
    h("h2", "Lab result"),
    h("div.pair", resultField(sensor), sampleIdField(redraw)),
    drawn.view(meant ? ["As noted: ", understoodAs(meant.drawn_at)] : undefined),
    h(
      "div.bar",
      action("Enter result", "lab", null, { type: "submit", kind: "primary" }),
      action("Sample taken now", "lab", onSampleTaken),
    ),
    barred && h("small", barred),
    h("div.answer", { role: "status" }, answerNotice(sensor)),
    waitingList(sensor, { onFillIn: fillIn, onDropped: forgetDraw }),
  );
}

/** The waiting sample that the form is about, if any. A time that was typed outranks a noted one. */
function meantDraw(sensor) {
  const sampleId = typedSampleId();
  if (drawn.isAsFilled) return sampleId === filledFrom.sample_id ? filledFrom : null;
  if (drawn.text || !sampleId) return null;
  const withThatId = waitingDraws(sensor).filter((draw) => draw.sample_id === sampleId);
  return withThatId.length === 1 ? withThatId[0] : null;
}

/** Starts the form afresh, empty or for a waiting sample. */
function resetForm(draw = null) {
  filledFrom = draw;
  drawn.fill(draw?.drawn_at ?? null);
  redraw();
  form().reset();
  form().elements.sample.value = draw?.sample_id ?? "";
}

function fillIn(draw) {
  answer = {};
  resetForm(draw);
  form().elements.result.focus();
}

function forgetDraw(draw) {
  if (answer.draw?.id === draw.id) answer = {};
  if (filledFrom?.id === draw.id) resetForm();
}

/** After a refusal the form keeps what was typed. */
async function send(request) {
  if (isSending) return;
  isSending = true;
  redraw();
  try {
    answer = await request();
  } catch (error) {
    answer = { refusal: error.message };
  }
  isSending = false;
  refresh();
  redraw();
  form()?.querySelector(".answer").scrollIntoView({ block: "nearest" });
}

async function enterResult(sensor) {
  const value = typedNumber(form().elements.result.value);
  const draw = meantDraw(sensor);
  const sample = draw ? { draw: draw.id } : { drawn_at: (await drawn.understood()) ?? "", sample_id: typedSampleId() };
  const assay = await post(under(sensor, "assays"), { value, ...sample });
  resetForm();
  return { assay };
}

async function noteSample(sensor) {
  // An id that Fill in has put there belongs to that earlier sample.
  const isOwnId = typedSampleId() !== filledFrom?.sample_id;
  const draw = await post(under(sensor, "draws"), { sample_id: isOwnId ? typedSampleId() : "" });
  if (isOwnId) form().elements.sample.value = filledFrom?.sample_id ?? "";
  return { draw };
}

function answerNotice(sensor) {
  if (isSending) return notice("waiting", "Sending…");
  if (answer.draw) return notice("normal", `Sample noted at ${toSecond(answer.draw.drawn_at)}.`);
  if (answer.assay) return assayNotice(answer.assay, sensor);
  return fault(answer.refusal);
}

/** It follows the assay, which anyone may have revised since it was entered. */
function assayNotice(entered, sensor) {
  const isUpToDate = (other) => other.id === entered.id && other.revision >= entered.revision;
  const assay = recentAssays(sensor).find(isUpToDate) ?? entered;
  const remark = assay.revision === entered.revision && ENTRY_WORDS[entered.entry];
  if (assay.state === "held") return [heldBackNotice(assay, sensor), remark && h("small", remark)];
  const { words, tone } = ASSAY_STATES[assay.state];
  const reason = assay.reason && ` ${sentence(assay.reason)}`;
  return [
    notice(tone, h("strong", `${words}: `), `${assayWords(assay, sensor)}.`, reason),
    remark && h("small", remark),
  ];
}
