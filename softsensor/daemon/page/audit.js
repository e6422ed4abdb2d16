// Who did what, when and why.

import { get } from "./api.js";
import { h } from "./dom.js";
import { loaded, pager, table } from "./parts.js";
import { feed, redraw } from "./state.js";
import { inPlantTime, toSecond } from "./time.js";
import { capital } from "./words.js";

const COLUMNS = [
  ["When", (entry) => toSecond(entry.at), "tight"],
  ["Who", (entry) => entry.who, "name"],
  ["What", (entry) => capital(entry.action), "tight"],
  ["Detail", (entry) => inPlantTime(entry.detail)],
  ["Reason", (entry) => entry.why],
];
const entries = feed(get);
const pages = pager(10000);
let showsAll = false;

function toggle() {
  showsAll = !showsAll;
  redraw();
}

export function auditTab(sensor) {
  const columns = showsAll ? [...COLUMNS, ["Sensor", (entry) => entry.sensor, "name"]] : COLUMNS;
  const query = { limit: pages.limit, ...(!showsAll && { sensor: sensor.name }) };
  return [
    h(
      "div.bar",
      h("button.small", { onclick: toggle, "aria-pressed": String(showsAll) }, "All sensors, tokens and reloads"),
    ),
    loaded(entries("audit", query), (rows) => [
      table(columns, rows, (entry) => JSON.stringify(entry), "Nothing has been done yet."),
      pages.button(rows),
    ]),
  ];
}
