// One sensor: its faceplate and lab entry, its trend, and the tabs below that.

import { assaysTab } from "./assays.js";
import { auditTab } from "./audit.js";
import { h } from "./dom.js";
import { eventsTab } from "./events.js";
import { faceplate } from "./faceplate.js";
import { inputsTab } from "./inputs.js";
import { labEntry } from "./lab.js";
import { modelTab } from "./models.js";
import { badge } from "./parts.js";
import { reportTab } from "./report.js";
import { drawTrend, trendCard } from "./trend.js";

const faultyInputs = ({ inputs }) => inputs.filter(({ quality }) => !["good", "unknown"].includes(quality)).length;

// By the address's fragment, which other programs link to. A flag draws the eye to a closed tab.
const TABS = {
  inputs: {
    title: "Inputs",
    view: inputsTab,
    flag: (sensor) => faultyInputs(sensor) && `${faultyInputs(sensor)} not good`,
  },
  assays: { title: "Assays", view: assaysTab, flag: (sensor) => sensor.causes.includes("assays_held") && "held back" },
  retrain: {
    title: "Model",
    view: modelTab,
    flag: (sensor) => (sensor.shadow && "to approve") || (sensor.held && "rolled back"),
  },
  events: { title: "Plant events", view: eventsTab },
  report: { title: "Report", view: reportTab },
  audit: { title: "Audit log", view: auditTab },
};

export function sensorView(sensor) {
  const open = Object.keys(TABS).find((name) => location.hash === `#${name}`) ?? "inputs";
  const link = ([name, { title, flag }]) => {
    const words = flag?.(sensor);
    const attributes = { href: `#${name}`, "aria-current": name === open && "page" };
    return h("a", attributes, title, Boolean(words) && badge([words, "warning"]));
  };
  return h(
    "main.sensor",
    { "data-key": sensor.name },
    h("div.side", faceplate(sensor), labEntry(sensor)),
    trendCard(sensor),
    h(
      "section.card.tabs",
      h("nav", { "aria-label": "Details" }, Object.entries(TABS).map(link)),
      h(
        "div.tab",
        { "data-key": open, role: "region", "aria-label": TABS[open].title, tabindex: 0 },
        TABS[open].view(sensor),
      ),
    ),
  );
}

let hasArrived = false;

/** What needs the view to be in the document. */
export function afterSensorView(sensor) {
  drawTrend(sensor);
  if (!hasArrived && location.hash === "#retrain") document.querySelector("button[name=retrain]").focus();
  hasArrived = true;
}
