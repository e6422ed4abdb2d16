// Who did what to this sensor, when and why.

import { get } from "./api.js";
import { loaded, pager, table } from "./parts.js";
import { feed } from "./state.js";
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

export const auditTab = (sensor) =>
  loaded(entries("audit", { sensor: sensor.name, limit: pages.limit }), (rows) => [
    table(COLUMNS, rows, (entry) => JSON.stringify(entry), "Nothing has been done to this sensor yet."),
    pages.button(rows),
  ]);
