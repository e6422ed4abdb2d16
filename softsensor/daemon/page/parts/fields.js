// The fields of a form.

import { h } from "./dom.js";

// The daemon's limits.
const LONGEST_REASON = 500;
const LONGEST_SAMPLE_ID = 100;

export function field(label, attributes, hint) {
  const input = h("input", { autocomplete: "off", ...attributes });
  return h("div.field", h("label", h("span", label), input), hint && h("small", { "aria-live": "polite" }, hint));
}

export function choice(label, name, values, chosen) {
  const options = values.map((value) => h("option", { value, selected: value === chosen }, value));
  return h("div.field", h("label", h("span", label), h("select", { name }, options)));
}

/** Text that is pasted from a spreadsheet brings tabs along, which the daemon refuses. */
export const oneLine = (text) => text.replace(/\p{Cc}+/gu, " ").trim();

const AUDIT_HINT = "Kept in the audit log";

export function reasonField() {
  function oninput({ target }) {
    target.setCustomValidity(oneLine(target.value) ? "" : "Give a reason in words.");
  }
  return field("Reason", { name: "why", required: true, maxlength: LONGEST_REASON, oninput }, AUDIT_HINT);
}

export const optionalReasonField = () =>
  field("Reason (optional)", { name: "why", maxlength: LONGEST_REASON }, AUDIT_HINT);

export function resultField(sensor, value) {
  const label = sensor.unit ? `Result (${sensor.unit})` : "Result";
  return field(label, { name: "result", value, inputmode: "decimal", required: true });
}

export const sampleIdField = (oninput) =>
  field("Sample id (optional)", { name: "sample", maxlength: LONGEST_SAMPLE_ID, oninput });
