// The uploads, imports and folder files. Each can be undone or accepted as a whole.

import { get, post, previewPost, under } from "../client/api.js";
import { feed } from "../client/feed.js";
import { changesTable, Preview } from "../lab/changes.js";
import { uploadButton } from "../lab/upload.js";
import { action } from "../parts/actions.js";
import { ask } from "../parts/dialog.js";
import { h } from "../parts/dom.js";
import { reasonField } from "../parts/fields.js";
import { badge, loaded } from "../parts/notices.js";
import { column, Pager, table } from "../parts/table.js";
import { toMinute } from "../text/time.js";
import { sentence } from "../text/words.js";

const STATES = {
  taken: { words: "Taken", tone: "normal" },
  held: { words: "Held back", tone: "warning" },
  undone: { words: "Undone", tone: "off" },
};
const SOURCES = { upload: "upload", import: "import", folder: "lab folder" };
const UNDO = {
  verb: "Undo",
  path: "undo",
  text: "The assays will be as if this file had never come. It can be accepted again.",
};
const ACCEPT = { verb: "Accept", path: "accept", text: "The results in this file will count." };

const batches = feed(get);
const pager = new Pager(1000);

export function labFilesTab(sensor) {
  const columns = [
    column("Came", (batch) => toMinute(batch.at), "tight"),
    column("File", (batch) => [h("b", batch.name), batch.column && ` (${batch.column})`]),
    column("Results", (batch) => batch.results, "number"),
    column("Outcome", outcome),
    column("Source", (batch) => SOURCES[batch.source], "tight"),
    column("Who", (batch) => batch.who, "name"),
    column("", (batch) => buttons(batch, sensor), "actions"),
  ];
  return [
    h("div.bar", uploadButton(sensor)),
    loaded(batches(under(sensor, "batches"), { limit: pager.limit }), (rows) => [
      table(columns, rows, (batch) => batch.id, "No lab file has come yet."),
      pager.button(rows),
    ]),
  ];
}

const outcome = (batch) => [badge(STATES[batch.state]), batch.state === "held" && ` ${sentence(batch.doubt)}`];

function buttons(batch, sensor) {
  const button = (decision) =>
    action(`${decision.verb}…`, "lab", () => askToDecide(decision, batch, sensor), { kind: "small" });
  return [batch.state !== "taken" && button(ACCEPT), batch.state !== "undone" && button(UNDO)];
}

function askToDecide(decision, batch, sensor) {
  const path = under(sensor, `batches/${batch.id}/${decision.path}`);
  const preview = new Preview();
  const look = () => preview.load(() => previewPost(path, {}));
  look();
  ask({
    title: `${decision.verb}: ${batch.name}`,
    text: decision.text,
    fields: () => [preview.view((effect) => effects(effect, sensor)), reasonField()],
    verb: decision.verb,
    isReady: () => preview.answer != null,
    lookAgain: look,
    send: ({ why }) => post(path, { seen: preview.answer.seen, why }),
  });
}

const effects = (effect, sensor) => [
  h("p", h("strong", `This gives ${effect.new} new, ${effect.corrected} corrected, ${effect.withdrawn} withdrawn.`)),
  changesTable(effect.changes, effect.new + effect.corrected + effect.withdrawn, sensor),
];
