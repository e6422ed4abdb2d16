// Badges, notices and lists of facts. A tone is normal, off, waiting, warning or alarm.

import { sentence } from "../text/words.js";
import { h } from "./dom.js";

/** Each tone has its own shape and comes with words, so colour is never the only sign. */
export const badge = ({ words, tone }) => h(`span.badge.${tone}`, words);

export const notice = (tone, ...content) => h(`div.notice.${tone}`, h("div", content));

/** Nothing if there is no message. */
export const fault = (message) => Boolean(message) && notice("alarm", sentence(message));

export const fact = (term, description) => h("div", h("dt", term), h("dd", description));

export const facts = (...rows) => h("dl.facts", rows);

/** A feed's data through `view`, below its error if it has one. */
export function loaded({ data, error }, view) {
  if (data) return [fault(error), view(data)];
  return error ? fault(error) : h("p.empty", "Loading…");
}
