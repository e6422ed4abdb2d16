// All sensors: first those that someone should look at, with cause and remedy, then the rest as small tiles.

import { specWarning } from "../advice/spec.js";
import { redraw } from "../client/state.js";
import { h } from "../parts/dom.js";
import { badge } from "../parts/notices.js";
import { column, table } from "../parts/table.js";
import { estimate, interval, NONE, withUnit } from "../text/numbers.js";
import { duration } from "../text/time.js";
import { count, readable, sentence, STATUSES } from "../text/words.js";

const GRAVEST_FIRST = Object.keys(STATUSES);
const compareNames = new Intl.Collator("en", { numeric: true }).compare;

let search = "";

export const needsAttention = (sensor) => sensor.status !== "good" || causes(sensor).length > 0;

function causes(sensor) {
  const found = [specWarning(sensor), sensor.reason];
  if (sensor.status === "good" && sensor.control_reason) found.push(`not OK for control: ${sensor.control_reason}`);
  found.push(...sensor.notices.map((notice) => notice.text), ...sensor.problems);
  if (sensor.shadow && !sensor.causes.includes("approval")) found.push(`model ${sensor.shadow} waits for approval`);
  return found.filter(Boolean);
}

function remedies(sensor) {
  const all = [sensor.remedy, ...sensor.notices.map((notice) => notice.remedy)];
  return [...new Set(all)].filter(Boolean);
}

const address = (sensor) => `?${new URLSearchParams({ sensor: sensor.name })}`;
const value = (sensor) => withUnit(estimate(sensor.value, sensor), sensor.unit);
const age = (sensor) => (sensor.age == null ? NONE : duration(sensor.age));

const COLUMNS = [
  column("Status", (sensor) => badge(STATUSES[sensor.status]), "tight"),
  column("Sensor", (sensor) => h("a", { href: address(sensor) }, sensor.name), "name"),
  column("Value", value, "number"),
  column("90% interval", interval, "number"),
  column("Age", age, "number.minor"),
  column("Cause", (sensor) => causes(sensor).map(sentence).join(" ")),
  column("What to do", (sensor) => remedies(sensor).map(readable).join(" ")),
];

export function overview(all, warning) {
  const wanted = search.trim().toLowerCase();
  const shown = all.filter((sensor) => sensor.name.toLowerCase().includes(wanted)).sort(gravestFirst);
  const troubled = shown.filter(needsAttention);
  const good = shown.filter((sensor) => !needsAttention(sensor));
  const tallies = GRAVEST_FIRST.map((status) => tally(all, status));
  return h(
    "main.overview",
    warning,
    h("div.bar", h("h1", count(all.length, "sensor")), tallies, searchBox()),
    shown.length === 0 && h("p.empty", "No sensor's name contains that."),
    troubled.length > 0 &&
      h(
        "section.card",
        h("h2", "To look at"),
        table(COLUMNS, troubled, (sensor) => sensor.name),
      ),
    good.length > 0 && h("section.card", h("h2", "Good"), h("div.tiles", good.map(tile))),
  );
}

function gravestFirst(one, other) {
  const byStatus = GRAVEST_FIRST.indexOf(one.status) - GRAVEST_FIRST.indexOf(other.status);
  return byStatus || compareNames(one.name, other.name);
}

function tally(all, status) {
  const { words, tone } = STATUSES[status];
  const many = all.filter((sensor) => sensor.status === status).length;
  return many > 0 && badge({ words: `${many} ${words.toLowerCase()}`, tone });
}

function searchBox() {
  function oninput(event) {
    search = event.target.value;
    redraw();
  }
  return h("input.last", { type: "search", placeholder: "Find a sensor", "aria-label": "Find a sensor", oninput });
}

const tile = (sensor) =>
  h(
    "a.tile",
    { href: address(sensor), "data-key": sensor.name, title: sensor.name },
    h("span", sensor.name),
    h("strong", value(sensor)),
    h("small", `${interval(sensor)} · ${age(sensor)} old`),
  );
