// Who did what, when and why.

import { get } from "../client/api.js";
import { feed } from "../client/feed.js";
import { redraw } from "../client/state.js";
import { h } from "../parts/dom.js";
import { loaded } from "../parts/notices.js";
import { column, Pager, table } from "../parts/table.js";
import { toSecond } from "../text/time.js";
import { capital, readable } from "../text/words.js";

const COLUMNS = [
  column("When", (entry) => toSecond(entry.at), "tight"),
  column("Who", (entry) => entry.who, "name"),
  column("What", (entry) => capital(entry.action), "tight"),
  column("Detail", (entry) => readable(entry.detail)),
  column("Reason", (entry) => entry.why),
];
const SENSOR_COLUMN = column("Sensor", (entry) => entry.sensor, "name");

const entries = feed(get);
const pager = new Pager(10000);
let showsAll = false;

function toggleAll() {
  showsAll = !showsAll;
  redraw();
}

export function auditTab(sensor) {
  const columns = showsAll ? [...COLUMNS, SENSOR_COLUMN] : COLUMNS;
  const query = showsAll ? { limit: pager.limit } : { limit: pager.limit, sensor: sensor.name };
  const toggle = h(
    "button.small",
    { onclick: toggleAll, "aria-pressed": String(showsAll) },
    "All sensors, tokens and reloads",
  );
  return [
    h("div.bar", toggle),
    loaded(entries("audit", query), (rows) => [
      table(columns, rows, (entry) => JSON.stringify(entry), "Nothing has been done yet."),
      pager.button(rows),
    ]),
  ];
}
