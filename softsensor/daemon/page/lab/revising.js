// The buttons and dialogs that correct an assay, retract it, or force it in.

import { post, under } from "../client/api.js";
import { action } from "../parts/actions.js";
import { ask } from "../parts/dialog.js";
import { reasonField, resultField } from "../parts/fields.js";
import { TimeField } from "../parts/time_field.js";
import { typedNumber } from "../text/numbers.js";
import { assayWords } from "./assay_words.js";

/** The last of several results that are far outside the product's range. It may be taken, and still needs a person. */
export function waitsForAPerson(assay, sensor) {
  const isLast = assay.drawn_at === sensor.last_assay_at && assay.state !== "retracted";
  return isLast && assay.decision !== "forced" && sensor.causes.includes("assays_far_out");
}

export function revisionButtons(assay, sensor) {
  if (assay.withdrawn) return [];
  const button = (label, role, askTo) => action(label, role, () => askTo(assay, sensor), { kind: "small" });
  const canBeForced = assay.state !== "taken" || waitsForAPerson(assay, sensor);
  return [
    button("Correct…", "lab", askToCorrect),
    canBeForced && button("Force in…", "operator", askToForce),
    assay.state !== "retracted" && button("Retract…", "lab", askToRetract),
  ];
}

const title = (verb, assay, sensor) => `${verb} assay ${assay.id}: ${assayWords(assay, sensor)}`;

/** The revision is the one that the dialog shows. The daemon refuses if a colleague has made another since. */
function revise(assay, sensor, path, body) {
  return post(under(sensor, `assays/${assay.id}/${path}`), { ...body, revision: assay.revision });
}

function askToCorrect(assay, sensor) {
  const rules = () => ({ purpose: "correction", assay: assay.id });
  const drawn = new TimeField({ label: "Drawn at", name: "drawn", sensor, rules });
  drawn.fill(assay.drawn_at);

  async function send({ result, why }) {
    const value = typedNumber(result);
    if (value === assay.value && drawn.isAsFilled) throw new Error("nothing is changed; type another result or time");
    const drawnAt = drawn.isAsFilled ? null : await drawn.understood();
    await revise(assay, sensor, "correct", { value, drawn_at: drawnAt, why });
  }

  const effect = assay.state === "retracted" ? "It stays retracted." : "The model is corrected at once.";
  ask({
    title: title("Correct", assay, sensor),
    text: `${effect} The old figures stay on record.`,
    fields: () => [resultField(sensor, assay.value), drawn.view(), reasonField()],
    verb: "Correct",
    send,
  });
}

function askToForce(assay, sensor) {
  ask({
    title: title("Force in", assay, sensor),
    text: "The model will learn from this result, however unlikely it looks. The estimate may move at once.",
    verb: "Force in",
    send: ({ why }) => revise(assay, sensor, "force", { why }),
  });
}

function askToRetract(assay, sensor) {
  ask({
    title: title("Retract", assay, sensor),
    text: "The model will forget this result. It stays in the list, and can be forced in again.",
    verb: "Retract",
    send: ({ why }) => revise(assay, sensor, "retract", { why }),
  });
}
