// What a lab file would do to the assays, shown before it is done.

import { redraw } from "../client/state.js";
import { h } from "../parts/dom.js";
import { fault, notice } from "../parts/notices.js";
import { column, table } from "../parts/table.js";
import { toMinute } from "../text/time.js";
import { capital } from "../text/words.js";
import { resultWords, whatDiffered } from "./assay_words.js";

/** The answer to a request that stores nothing. It is asked for once, so that it stays put while a person reads it. */
export class Preview {
  #latest = {};

  /** Null while it is being asked for, and if it was refused. */
  get answer() {
    return this.#latest.answer ?? null;
  }

  clear() {
    this.#latest = {};
    redraw();
  }

  async load(request) {
    const attempt = { isLoading: true };
    this.#latest = attempt;
    redraw();
    try {
      attempt.answer = await request();
    } catch (error) {
      attempt.refusal = error.message;
    }
    attempt.isLoading = false;
    redraw();
  }

  view(viewOfAnswer) {
    const { isLoading, answer, refusal } = this.#latest;
    const content = [isLoading && notice("waiting", "Reading…"), fault(refusal), answer && viewOfAnswer(answer)];
    return h("div.preview", { role: "status" }, content);
  }
}

/** The daemon lists only the first of a long run of changes, so `total` says how many there are. */
export function changesTable(changes, total, sensor) {
  if (changes.length === 0) return null;
  const columns = [
    column("Change", (change) => capital(change.kind), "tight"),
    column("Assay", (change) => change.assay, "number"),
    column("Drawn", (change) => toMinute(change.drawn_at), "tight"),
    column("Result", (change) => resultWords(change.value, sensor), "number"),
    column("It was", (change) => whatItWas(change, sensor)),
    column("Sample id", (change) => change.sample_id, "name"),
  ];
  return [
    h(
      "div.changes",
      { tabindex: 0 },
      table(columns, changes, (change) => JSON.stringify(change)),
    ),
    total > changes.length && h("small", `These are the first ${changes.length} of ${total}.`),
  ];
}

function whatItWas(change, sensor) {
  const before = { value: change.old_value ?? change.value, drawn_at: change.old_drawn_at ?? change.drawn_at };
  return whatDiffered(before, change, sensor);
}
