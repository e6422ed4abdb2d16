// The assays, and what became of each.

import { get, under } from "../client/api.js";
import { feed } from "../client/feed.js";
import { resultWords, revisionWords } from "../lab/assay_words.js";
import { revisionButtons } from "../lab/revising.js";
import { uploadButton } from "../lab/upload.js";
import { h } from "../parts/dom.js";
import { badge, loaded } from "../parts/notices.js";
import { column, Pager, table } from "../parts/table.js";
import { estimate, NONE, signed } from "../text/numbers.js";
import { toMinute } from "../text/time.js";
import { ASSAY_STATES, sentence } from "../text/words.js";

const SOURCES = { hand: "by hand", import: "file", folder: "lab folder", opcua: "OPC UA", influxdb: "InfluxDB" };

const assays = feed(get);
const pager = new Pager(5000);

export function assaysTab(sensor) {
  const columns = [
    column("Assay", (assay) => assay.id, "number"),
    column("Drawn", (assay) => toMinute(assay.drawn_at), "tight"),
    column("Result", (assay) => resultWords(assay.value, sensor), "number"),
    column("Estimate then", (assay) => estimate(assay.published, assay), "number.minor"),
    column("Residual", residual, "number"),
    column("Outcome", (assay) => outcome(assay, sensor)),
    column("Sample id", (assay) => assay.sample_id),
    column("Source", (assay) => SOURCES[assay.source] ?? assay.source, "tight.minor"),
    column("", (assay) => revisionButtons(assay, sensor), "actions"),
  ];
  return [
    h("div.bar", uploadButton(sensor)),
    loaded(assays(under(sensor, "assays"), { limit: pager.limit }), (rows) => [
      table(columns, [...rows].reverse(), (assay) => assay.id, "No assay has arrived yet."),
      pager.button(rows),
    ]),
  ];
}

const residual = (assay) => (assay.published == null ? NONE : signed(assay.value - assay.published, 2));

const outcome = (assay, sensor) => [
  badge(ASSAY_STATES[assay.state]),
  assay.revised && h("b", " Revised."),
  assay.decision === "forced" && h("b", " Forced in."),
  assay.reason && ` ${sentence(assay.reason)}`,
  revisionWords(assay, sensor).map((words) => h("small.revision", words)),
];
