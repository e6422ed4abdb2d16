// How good the published values really were over a period, and whether that is enough for control.

import { get, under } from "../client/api.js";
import { feed } from "../client/feed.js";
import { refresh } from "../client/state.js";
import { h } from "../parts/dom.js";
import { fact, facts, loaded, notice } from "../parts/notices.js";
import { TimeField } from "../parts/time_field.js";
import { number, percent, signed, withUnit } from "../text/numbers.js";
import { toMinute } from "../text/time.js";
import { sentence } from "../text/words.js";

const reports = feed(get);
let period = { start: "30d ago", end: "now" };
let fields;

export function reportTab(sensor) {
  const timeField = (label, name) =>
    new TimeField({ label, name, sensor, rules: () => ({ purpose: "period" }), text: period[name] });
  fields ??= { start: timeField("From", "start"), end: timeField("To", "end") };

  function onsubmit(event) {
    event.preventDefault();
    period = { start: fields.start.text, end: fields.end.text };
    refresh();
  }

  return [
    h("form.bar.period", { onsubmit }, fields.start.view(), fields.end.view(), h("button", "Show")),
    loaded(reports(under(sensor, "report"), period), (report) =>
      h("div.report", verdict(report), scores(report, sensor.unit)),
    ),
  ];
}

function verdict(report) {
  const reasons = report.reasons.map((reason) => h("li", sentence(reason)));
  return notice(
    report.ready_for_control ? "normal" : "warning",
    h("strong", report.ready_for_control ? "Ready for control" : "Not ready for control"),
    h("p", `Judged on what was published from ${toMinute(report.start)} to ${toMinute(report.end)}.`),
    h("ul", reasons),
  );
}

const scores = (report, unit) =>
  facts(
    fact("Assays compared", report.assays),
    fact("Assays held back", report.held),
    fact("Error (RMSE)", withUnit(number(report.rmse, 3), unit)),
    fact("Error of the last lab value", withUnit(number(report.last_lab_rmse, 3), unit)),
    fact("Bias (lab − estimate)", withUnit(signed(report.bias), unit)),
    fact("Assays inside the 90% interval", percent(report.coverage)),
    fact("Time with status good", percent(report.availability)),
    fact("Time OK for control", percent(report.ok_for_control)),
  );
