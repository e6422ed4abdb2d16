// The pieces that every view is made of.

import { h } from "./dom.js";
import { redraw } from "./state.js";
import { inPlantTime } from "./time.js";
import { sentence } from "./words.js";

/** Each tone has its own shape and comes with words, so colour is never the only sign. */
export const badge = ([words, tone]) => h(`span.badge.${tone}`, words);

export const notice = (tone, ...content) => h(`div.notice.${tone}`, h("div", content));

export const fault = (message) => Boolean(message) && notice("alarm", sentence(inPlantTime(message)));

export const field = (label, attributes, hint) =>
  h("label.field", h("span", label), h("input", { autocomplete: "off", ...attributes }), hint && h("small", hint));

export const choice = (label, name, options) =>
  h(
    "label.field",
    h("span", label),
    h(
      "select",
      { name },
      options.map((value) => h("option", { value }, value)),
    ),
  );

export const TIME_HINT = "14:30, 2h ago or 2027-01-31 14:30";

/** `pairs` are [term, description]; one that is false is left out. */
export const facts = (pairs) =>
  h(
    "dl.facts",
    pairs.map((pair) => pair && h("div", h("dt", pair[0]), h("dd", pair[1]))),
  );

/** Each column is [heading, cell of a row, class]. */
export function table(columns, rows, keyOf, whenEmpty) {
  if (!rows.length) return h("p.empty", whenEmpty);
  const cells = (row) => columns.map(([, cell, kind = ""]) => h(`td.${kind}`, cell(row)));
  return h(
    "table",
    h(
      "thead",
      h(
        "tr",
        columns.map(([heading, , kind = ""]) => h(`th.${kind}`, { scope: "col" }, heading)),
      ),
    ),
    h(
      "tbody",
      rows.map((row) => h("tr", { "data-key": keyOf(row) }, cells(row))),
    ),
  );
}

/** A feed's data through `view`, below its error if it has one. */
export const loaded = ({ data, error }, view) => [fault(error), data ? view(data) : !error && h("p.empty", "Loading…")];

/** How much of a long list is shown. `most` is the daemon's limit. */
export function pager(most) {
  const self = {
    limit: 50,
    button: (rows) => rows.length >= self.limit && self.limit < most && h("button.more", { onclick }, "Show older"),
  };
  function onclick() {
    self.limit = Math.min(most, 2 * self.limit);
    redraw();
  }
  return self;
}
