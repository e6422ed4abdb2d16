// Tables. On a narrow screen the style sheet turns each row into a card, with the headings beside the cells.

import { redraw } from "../client/state.js";
import { h } from "./dom.js";

/** `cell(row)` gives the content. `kind` is a class: number, tight, name, spark or actions, perhaps with ".minor". */
export const column = (heading, cell, kind = "") => ({ heading, cell, kind });

export function table(columns, rows, keyOf, whenEmpty) {
  if (rows.length === 0) return h("p.empty", whenEmpty);
  const headings = columns.map(({ heading, kind }) => h(`th.${kind}`, { scope: "col" }, heading));
  const cells = (row) =>
    columns.map(({ heading, cell, kind }) => h(`td.${kind}`, { "data-heading": heading }, cell(row)));
  const lines = rows.map((row) => h("tr", { "data-key": keyOf(row) }, cells(row)));
  return h("table", h("thead", h("tr", headings)), h("tbody", lines));
}

/** How much of a long list is shown. */
export class Pager {
  limit = 50;

  /** `most` is the daemon's limit. */
  constructor(most) {
    this.most = most;
  }

  button(rows) {
    const mayHaveMore = rows.length >= this.limit && this.limit < this.most;
    return mayHaveMore && h("button.more", { onclick: () => this.showMore() }, "Show older");
  }

  showMore() {
    this.limit = Math.min(this.most, 2 * this.limit);
    redraw();
  }
}
