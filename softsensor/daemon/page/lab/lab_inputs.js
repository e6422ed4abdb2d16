// The results of the inputs that come from the lab. They have a dialog of their own, so that nobody types one into
// the product's form.

import { get, post, under } from "../client/api.js";
import { feed } from "../client/feed.js";
import { action } from "../parts/actions.js";
import { ask } from "../parts/dialog.js";
import { h } from "../parts/dom.js";
import { resultField, sampleIdField } from "../parts/fields.js";
import { badge, loaded } from "../parts/notices.js";
import { column, table } from "../parts/table.js";
import { TimeField } from "../parts/time_field.js";
import { typedNumber } from "../text/numbers.js";
import { toMinute } from "../text/time.js";
import { ASSAY_STATES } from "../text/words.js";
import { resultWords } from "./assay_words.js";
import { revisionButtons } from "./revising.js";
import { uploadButton } from "./upload.js";

const RESULTS_SHOWN = 6;

const feeds = new Map(); // By the path of each input's results.

export function labInputResults(sensor, input) {
  const analysis = { ...sensor, labInput: input.name, unit: input.unit, causes: [] };
  const path = under(analysis, "assays");
  if (!feeds.has(path)) feeds.set(path, feed(get));
  const columns = [
    column("Drawn", (assay) => toMinute(assay.drawn_at), "tight"),
    column("Result", (assay) => resultWords(assay.value, analysis), "number"),
    column("Outcome", (assay) => badge(ASSAY_STATES[assay.state])),
    column("Sample id", (assay) => assay.sample_id),
    column("", (assay) => revisionButtons(assay, analysis), "actions"),
  ];
  const enter = action(`Enter ${input.name}…`, "lab", () => askToEnter(analysis), { kind: "small" });
  return h(
    "section",
    { "data-key": input.name, "aria-label": `Lab results for ${input.name}` },
    h("h2", `Lab results for ${input.name}`),
    h("div.bar", enter, uploadButton(analysis)),
    loaded(feeds.get(path)(path, { limit: RESULTS_SHOWN }), (rows) =>
      table(columns, [...rows].reverse(), (assay) => assay.id, "No result has arrived yet."),
    ),
  );
}

function askToEnter(analysis) {
  const rules = () => ({ purpose: "draw" });
  const drawn = new TimeField({ label: "Drawn at", name: "drawn", sensor: analysis, rules });

  async function send({ result, sample }) {
    const body = { value: typedNumber(result), drawn_at: await drawn.understood(), sample_id: sample };
    await post(under(analysis, "assays"), body);
  }

  ask({
    title: `Enter a result for ${analysis.labInput}`,
    text: "It counts from its draw. The estimate may move at once.",
    fields: () => [resultField(analysis), drawn.view(), sampleIdField()],
    verb: "Enter result",
    send,
  });
}
