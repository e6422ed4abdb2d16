// One sensor: its faceplate and lab entry, its trend, and the tabs below that.

import { whatIfTab } from "../advice/whatif.js";
import { whyTab } from "../advice/why.js";
import { labEntry } from "../lab/entry.js";
import { flaggedAssays } from "../lab/held_back.js";
import { h } from "../parts/dom.js";
import { badge } from "../parts/notices.js";
import { assaysTab } from "../tabs/assays.js";
import { auditTab } from "../tabs/audit.js";
import { eventsTab } from "../tabs/events.js";
import { inputsTab } from "../tabs/inputs.js";
import { labFilesTab } from "../tabs/lab_files.js";
import { modelTab } from "../tabs/models.js";
import { reportTab } from "../tabs/report.js";
import { drawTrend, trendCard } from "../trend/trend.js";
import { faceplate } from "./faceplate.js";

// By the address's fragment, which other programs link to. A flag gives words that draw the eye to a closed tab.
const TABS = {
  inputs: { title: "Inputs", view: inputsTab, flag: inputsFlag },
  why: { title: "Why it moved", view: whyTab },
  whatif: { title: "What if", view: whatIfTab },
  assays: { title: "Assays", view: assaysTab, flag: assaysFlag },
  files: { title: "Lab files", view: labFilesTab },
  retrain: { title: "Model", view: modelTab, flag: modelFlag },
  events: { title: "Plant events", view: eventsTab },
  report: { title: "Report", view: reportTab },
  audit: { title: "Audit log", view: auditTab },
};

function inputsFlag(sensor) {
  const faulty = sensor.inputs.filter((input) => !["good", "unknown"].includes(input.quality));
  return faulty.length > 0 ? `${faulty.length} not good` : "";
}

function assaysFlag(sensor) {
  return flaggedAssays(sensor).length > 0 ? "held back" : "";
}

function modelFlag(sensor) {
  if (sensor.shadow) return "to approve";
  return sensor.held ? "rolled back" : "";
}

export function sensorView(sensor) {
  const side = h("div.side", faceplate(sensor), labEntry(sensor));
  return h("main.sensor", { "data-key": sensor.name }, side, trendCard(sensor), tabs(sensor));
}

function tabs(sensor) {
  const open = Object.keys(TABS).find((name) => location.hash === `#${name}`) ?? "inputs";
  function link([name, { title, flag }]) {
    const words = flag?.(sensor);
    const attributes = { href: `#${name}`, "aria-current": name === open && "page" };
    return h("a", attributes, title, words && badge({ words, tone: "warning" }));
  }
  const { title, view } = TABS[open];
  return h(
    "section.card.tabs",
    h("nav", { "aria-label": "Details" }, Object.entries(TABS).map(link)),
    h("div.tab", { "data-key": open, role: "region", "aria-label": title, tabindex: 0 }, view(sensor)),
  );
}

let isFirstDrawing = true;

/** What needs the view to be in the document. */
export function afterSensorView(sensor) {
  drawTrend(sensor);
  if (isFirstDrawing && location.hash === "#retrain") document.querySelector("button[name=retrain]").focus();
  isFirstDrawing = false;
}
