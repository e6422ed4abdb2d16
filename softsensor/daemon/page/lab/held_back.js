// The held-back results that someone should look at.

import { get, under } from "../client/api.js";
import { feed } from "../client/feed.js";
import { h } from "../parts/dom.js";
import { notice } from "../parts/notices.js";
import { DAY, now, seconds, toMinute } from "../text/time.js";
import { count, sentence } from "../text/words.js";
import { resultWords } from "./assay_words.js";
import { revisionButtons, waitsForAPerson } from "./revising.js";

const LOOKED_AT = 100; // of the latest assays
const MOST_SHOWN = 2;
// Long enough for every shift to see it.
const FLAGGED_FOR = DAY;

const assays = feed(get);

export const recentAssays = (sensor) => assays(under(sensor, "assays"), { limit: LOOKED_AT }).data ?? [];

/** The newest first. One stays flagged until a person decides on it, or it is a day old and a later one is taken. */
export function flaggedAssays(sensor) {
  const recent = recentAssays(sensor);
  const lastTaken = recent.findLastIndex((assay) => assay.state === "taken");
  const isNew = (assay) => now() - seconds(assay.reported_at) < FLAGGED_FOR;
  function isFlagged(assay, index) {
    if (waitsForAPerson(assay, sensor)) return true;
    return assay.state === "held" && (index > lastTaken || isNew(assay));
  }
  return recent.filter(isFlagged).reverse();
}

export function heldBackNotices(sensor) {
  const flagged = flaggedAssays(sensor);
  const more = flagged.length - MOST_SHOWN;
  return [
    flagged.slice(0, MOST_SHOWN).map((assay) => heldBackNotice(assay, sensor)),
    more > 0 && notice("warning", h("a", { href: "#assays" }, `${count(more, "more result")} held back`)),
  ];
}

export function heldBackNotice(assay, sensor) {
  const heading = assay.state === "held" ? "Held back" : "Waits for a decision";
  return notice(
    "warning",
    h("strong", `${heading}: ${resultWords(assay.value, sensor)}`),
    h("p", `Assay ${assay.id}, drawn ${toMinute(assay.drawn_at)}`),
    h("div.bar", revisionButtons(assay, sensor)),
    assay.reason && h("small", sentence(assay.reason)),
  );
}
