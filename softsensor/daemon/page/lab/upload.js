// Uploading a lab file: choose it, answer what is ambiguous, see what it would change, and only then save.

import { previewUpload, under, upload } from "../client/api.js";
import { redraw } from "../client/state.js";
import { action } from "../parts/actions.js";
import { ask, tell } from "../parts/dialog.js";
import { h } from "../parts/dom.js";
import { field, optionalReasonField } from "../parts/fields.js";
import { notice } from "../parts/notices.js";
import { count, readable, sentence } from "../text/words.js";
import { changesTable, Preview } from "./changes.js";

const MOST_MEGABYTES = 20; // The daemon's limit.

export const uploadButton = (sensor) =>
  action("Upload a lab file…", "lab", () => askToUpload(sensor), { kind: "small" });

function askToUpload(sensor) {
  const path = under(sensor, "assay-files");
  const preview = new Preview();
  let file = null; // Its name, and a promise of its bytes. They are read once, so what is saved is what was previewed.
  let answered = []; // The daemon's questions about it so far, each as `{question, value}`.
  let isDoubtAccepted = false;

  function query() {
    const settings = Object.fromEntries(answered.map(({ question, value }) => [question.setting, value]));
    return { ...settings, name: file.name };
  }

  function look() {
    isDoubtAccepted = false;
    const asked = query();
    preview.load(async () => previewUpload(path, await file.bytes, asked));
  }

  /** The browser reports no change if a file is mended and then chosen again, unless the field was emptied. */
  function forgetFile(event) {
    event.target.value = "";
    answered = [];
    preview.clear();
  }

  function chooseFile(event) {
    const [chosen] = event.target.files;
    if (!chosen) return forgetFile(event);
    answered = [];
    file = { name: chosen.name, bytes: bytesOf(chosen) };
    look();
  }

  /** The questions that came after it may not apply to another answer, so they are asked afresh. */
  function answerQuestion(position, question, value) {
    answered = [...answered.slice(0, position), { question, value }];
    look();
  }

  function questions() {
    const open = preview.answer?.question;
    const all = open ? [...answered, { question: open }] : answered;
    return all.map(({ question, value }, position) =>
      questionField(question, value, (chosen) => answerQuestion(position, question, chosen)),
    );
  }

  function acceptDoubt(event) {
    isDoubtAccepted = event.target.checked;
    redraw();
  }

  function isReady() {
    const read = preview.answer;
    if (!read || read.question) return false;
    return !read.doubt || isDoubtAccepted;
  }

  async function send({ why }) {
    const confirmed = { ...query(), seen: preview.answer.seen, accept: isDoubtAccepted, why };
    const saved = await upload(path, await file.bytes, confirmed);
    tell(`Saved ${file.name}`, () => [h("p", h("strong", counts(saved))), h("p", "The Lab files tab can undo it.")]);
  }

  ask({
    title: `Upload a lab file: ${sensor.labInput ?? sensor.name}`,
    text: "A CSV, TSV or xlsx file of draw times and results. You see what it would change before anything is saved.",
    fields: () => [
      field("Lab file", { name: "file", type: "file", required: true, onclick: forgetFile, onchange: chooseFile }),
      h("div.fields", questions()),
      preview.view((read) => !read.question && findings(read, sensor, acceptDoubt)),
      optionalReasonField(),
    ],
    verb: "Save",
    isReady,
    lookAgain: look,
    send,
  });
}

async function bytesOf(file) {
  const isTooLarge = file.size > MOST_MEGABYTES * 1e6;
  if (isTooLarge)
    throw new Error(`the file is over ${MOST_MEGABYTES} MB; split it, or have it imported with softsensor import`);
  return file.arrayBuffer();
}

function questionField(question, chosen, onChoose) {
  function option({ value, label }) {
    const attributes = {
      type: "radio",
      name: question.setting,
      checked: value === chosen,
      onchange: () => onChoose(value),
    };
    return h("label.option", h("input", attributes), label);
  }
  return h(
    "fieldset",
    { "data-key": JSON.stringify(question) },
    h("legend", sentence(question.text)),
    question.choices.map(option),
  );
}

const counts = (read) => `${read.new} new, ${read.corrected} corrected, ${read.unchanged} already known.`;

function findings(read, sensor, acceptDoubt) {
  const acceptance = h(
    "label.option",
    h("input", { type: "checkbox", onchange: acceptDoubt }),
    "I have checked: it is the right file",
  );
  const refusals = read.refused.map((why) => h("p", readable(why)));
  return [
    read.doubt && notice("warning", h("strong", sentence(read.doubt)), acceptance),
    h("p", h("strong", `Saving gives ${counts(read)}`), read.column && ` The results are those of “${read.column}”.`),
    read.outranked > 0 &&
      h("p", `For ${count(read.outranked, "known sample")}, a later report or a person's decision stands.`),
    changesTable(read.changes, read.new + read.corrected, sensor),
    refusals.length > 0 && notice("warning", h("strong", "Left out"), h("div.changes", refusals)),
    h("small.summary", readable(read.summary)),
  ];
}
