// The assays, what became of each, and the ways to mend one.

import { action, ask, reasonField, tell } from "./actions.js";
import { get, post, under, upload } from "./api.js";
import { h } from "./dom.js";
import { badge, field, loaded, notice, pager, table, TIME_HINT } from "./parts.js";
import { feed } from "./state.js";
import { inPlantTime, toMinute, toSecond } from "./time.js";
import { ASSAY_STATES, estimate, labValue, NONE, sentence, signed, typedNumber, withUnit } from "./words.js";

const MAX_UPLOAD = 20e6;
const SOURCES = { hand: "by hand", import: "file", folder: "lab folder", opcua: "OPC UA", influxdb: "InfluxDB" };
const assays = feed(get);
const pages = pager(5000);

export const assayWords = (assay, sensor) =>
  `${withUnit(labValue(assay.value), sensor.unit)}, drawn ${toMinute(assay.drawn_at)}`;

export function verdict(assay, words) {
  const [state, tone] = ASSAY_STATES[assay.state];
  return notice(tone, h("strong", `${state}: `), words, assay.reason && ` ${sentence(assay.reason)}`);
}

export function assaysTab(sensor) {
  const uploader = action("Upload a lab file…", "lab", () => uploadFile(sensor), { kind: "small" });
  const columns = [
    ["Drawn", (assay) => toMinute(assay.drawn_at), "tight"],
    ["Result", (assay) => withUnit(labValue(assay.value), sensor.unit), "number"],
    ["Estimate then", (assay) => estimate(assay.published, assay), "number.minor"],
    ["Residual", (assay) => (assay.published == null ? NONE : signed(assay.value - assay.published, 2)), "number"],
    ["Outcome", (assay) => [badge(ASSAY_STATES[assay.state]), " ", remarks(assay)]],
    ["Sample id", (assay) => assay.sample_id],
    ["Source", (assay) => SOURCES[assay.source] ?? assay.source, "tight.minor"],
    [uploader, (assay) => buttons(assay, sensor), "actions"],
  ];
  return loaded(assays(under(sensor, "assays"), { limit: pages.limit }), (rows) => [
    rows.length === 0 && h("div.bar", uploader),
    table(columns, [...rows].reverse(), ({ id }) => id, "No assay has arrived yet."),
    pages.button(rows),
  ]);
}

const remarks = ({ reason, decision }) =>
  [{ corrected: "corrected", forced: "forced in" }[decision], reason].filter(Boolean).map(sentence).join(" ");

function buttons(assay, sensor) {
  const words = assayWords(assay, sensor);
  const revise = (path, body) => post(under(sensor, `assays/${assay.id}/${path}`), body);
  const button = (verb, role, question) =>
    action(`${verb}…`, role, () => ask({ title: `${verb}: ${words}`, verb, ...question() }), { kind: "small" });
  const force = () => ({
    text: "The model will learn from this result, however unlikely it looks. The estimate may move at once.",
    send: (body) => revise("force", body),
  });
  const retract = () => ({
    text: "The model will forget this result. It stays in the list, and can be forced in again.",
    send: (body) => revise("retract", body),
  });
  const correct = () => ({
    text: "The model is corrected at once. The audit log keeps the old figures.",
    fields: [
      field("Result", { name: "result", value: assay.value, inputmode: "decimal", required: true }),
      field("Drawn at (plant time)", { name: "drawn", value: toSecond(assay.drawn_at), required: true }, TIME_HINT),
      reasonField(),
    ],
    send: ({ result, drawn, why }) =>
      revise("correct", {
        value: typedNumber(result),
        drawn_at: drawn === toSecond(assay.drawn_at) ? null : drawn,
        why,
      }),
  });
  return [
    assay.state !== "taken" && button("Force in", "operator", force),
    button("Correct", "lab", correct),
    assay.state !== "retracted" && button("Retract", "lab", retract),
  ];
}

function uploadFile(sensor) {
  async function send({ file }) {
    if (file.size > MAX_UPLOAD)
      throw new Error(`the file is over ${MAX_UPLOAD / 1e6} MB; split it, or use softsensor import`);
    const read = await upload(under(sensor, "assay-files"), file);
    tell(
      `Uploaded ${file.name}`,
      h("p", h("strong", `${read.new} new, ${read.corrected} corrected, ${read.unchanged} already known.`)),
      h("p.summary", read.summary),
      read.refused.length > 0 &&
        notice(
          "warning",
          h("strong", "Refused"),
          read.refused.map((why) => h("p", inPlantTime(why))),
        ),
    );
  }
  ask({
    title: `Upload a lab file: ${sensor.name}`,
    text: "A CSV, TSV or xlsx file of draw times and results. A result that is already known is not added twice.",
    fields: [field("Lab file", { name: "file", type: "file", required: true })],
    verb: "Upload",
    send,
  });
}
