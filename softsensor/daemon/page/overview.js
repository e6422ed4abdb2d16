// All sensors: first those that someone should look at, with cause and remedy, then the rest as small tiles.

import { h } from "./dom.js";
import { badge, table } from "./parts.js";
import { redraw } from "./state.js";
import { duration } from "./time.js";
import { count, estimate, interval, NONE, sentence, STATUSES, withUnit } from "./words.js";

const GRAVEST_FIRST = Object.keys(STATUSES);
const byName = new Intl.Collator("en", { numeric: true }).compare;
let search = "";

export const needsAttention = (sensor) =>
  sensor.status !== "good" || sensor.problems.length > 0 || sensor.shadow != null;

const address = (sensor) => `?${new URLSearchParams({ sensor: sensor.name })}`;
const value = (sensor) => withUnit(estimate(sensor.value, sensor), sensor.unit);
const age = (sensor) => (sensor.age == null ? NONE : duration(sensor.age));

const causes = (sensor) =>
  [
    sensor.reason,
    ...sensor.problems,
    sensor.shadow && !sensor.causes.includes("approval") && `model ${sensor.shadow} waits for approval`,
  ]
    .filter(Boolean)
    .map(sentence)
    .join(" ");

const COLUMNS = [
  ["Status", (sensor) => badge(STATUSES[sensor.status]), "tight"],
  ["Sensor", (sensor) => h("a", { href: address(sensor) }, sensor.name), "name"],
  ["Value", value, "number"],
  ["90% interval", interval, "number"],
  ["Age", age, "number"],
  ["Cause", causes],
  ["What to do", (sensor) => sensor.remedy],
];

const tile = (sensor) =>
  h(
    "a.tile",
    { href: address(sensor), "data-key": sensor.name, title: sensor.name },
    h("span", sensor.name),
    h("strong", value(sensor)),
    h("small", `${interval(sensor)} · ${age(sensor)} old`),
  );

export function overview(all, warning) {
  const shown = all
    .filter(({ name }) => name.toLowerCase().includes(search.trim().toLowerCase()))
    .sort((a, b) => GRAVEST_FIRST.indexOf(a.status) - GRAVEST_FIRST.indexOf(b.status) || byName(a.name, b.name));
  const [troubled, good] = [shown.filter(needsAttention), shown.filter((sensor) => !needsAttention(sensor))];
  function oninput(event) {
    search = event.target.value;
    redraw();
  }
  return h(
    "main.overview",
    warning,
    h(
      "div.bar",
      h("h1", count(all.length, "sensor")),
      GRAVEST_FIRST.map((status) => tally(all, status)),
      h("input.last", { type: "search", placeholder: "Find a sensor", "aria-label": "Find a sensor", oninput }),
    ),
    shown.length === 0 && h("p.empty", "No sensor's name contains that."),
    troubled.length > 0 &&
      h(
        "section.card",
        h("h2", "To look at"),
        table(COLUMNS, troubled, ({ name }) => name),
      ),
    good.length > 0 && h("section.card", h("h2", "Good"), h("div.tiles", good.map(tile))),
  );
}

function tally(all, status) {
  const [words, tone] = STATUSES[status];
  const many = all.filter((sensor) => sensor.status === status).length;
  return many > 0 && badge([`${many} ${words.toLowerCase()}`, tone]);
}
