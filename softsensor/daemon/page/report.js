// How good the published values really were over a period, and whether that is enough for control.

import { get, under } from "./api.js";
import { h } from "./dom.js";
import { facts, field, loaded, notice } from "./parts.js";
import { feed, refresh } from "./state.js";
import { toMinute } from "./time.js";
import { number, percent, sentence, signed, withUnit } from "./words.js";

const reports = feed(get);
let period = { start: "30d ago", end: "now" };

export function reportTab(sensor) {
  function onsubmit(event) {
    event.preventDefault();
    period = Object.fromEntries(new FormData(event.target));
    refresh();
  }
  const time = (label, name) => field(label, { name, value: period[name], required: true });
  return [
    h("form.bar", { onsubmit }, time("From", "start"), time("To", "end"), h("button", "Show")),
    loaded(reports(under(sensor, "report"), period), (report) => scores(report, sensor.unit)),
  ];
}

const scores = (report, unit) =>
  h(
    "div.report",
    notice(
      report.ready_for_control ? "normal" : "warning",
      h("strong", report.ready_for_control ? "Ready for control" : "Not ready for control"),
      h("p", `Judged on what was published from ${toMinute(report.start)} to ${toMinute(report.end)}.`),
      h(
        "ul",
        report.reasons.map((reason) => h("li", sentence(reason))),
      ),
    ),
    facts([
      ["Assays compared", report.assays],
      ["Assays held back", report.held],
      ["Error (RMSE)", withUnit(number(report.rmse, 3), unit)],
      ["Error of the last lab value", withUnit(number(report.last_lab_rmse, 3), unit)],
      ["Bias (lab − estimate)", withUnit(signed(report.bias), unit)],
      ["Assays inside the 90% interval", percent(report.coverage)],
      ["Time with status good", percent(report.availability)],
      ["Time OK for control", percent(report.ok_for_control)],
    ]),
  );
