// What people know about the plant and the tags do not show.

import { action, ask, reasonField } from "./actions.js";
import { get, post, under } from "./api.js";
import { h } from "./dom.js";
import { badge, choice, field, loaded, pager, table, TIME_HINT } from "./parts.js";
import { feed } from "./state.js";
import { now, seconds, toMinute } from "./time.js";
import { labValue, signed, typedNumber } from "./words.js";

const KINDS = {
  maintenance: ["Input in maintenance", "The input's readings are not used while this lasts."],
  instrument_changed: ["Instrument changed", "If you know how it reads: new reading = gain × old reading + offset."],
  cleaning: ["Cleaning", "The sensor is out of service while this lasts, and settles afterwards."],
  excluded: ["Period excluded", "The model does not learn from assays drawn in this period."],
};
const events = feed(get);
const pages = pager(Infinity);

const isInstant = ({ kind }) => kind === "instrument_changed";
const isOpen = (event) => !event.cancelled && !isInstant(event) && (!event.end || seconds(event.end) > now());

export function eventsTab(sensor) {
  const columns = [
    ["Event", (event) => KINDS[event.kind][0], "tight"],
    [
      "Input",
      (event) => [event.input, isInstant(event) && `: × ${labValue(event.gain)}, offset ${signed(event.offset, 7)}`],
    ],
    ["From", (event) => toMinute(event.start), "tight"],
    ["Until", (event) => event.end && toMinute(event.end), "tight"],
    ["State", standing, "tight"],
    ["Reason", (event) => event.note],
    ["", (event) => buttons(event, sensor), "actions"],
  ];
  const declarers = Object.keys(KINDS).map((kind) =>
    action(`${KINDS[kind][0]}…`, "operator", () => declare(kind, sensor)),
  );
  return [
    h("div.bar", declarers),
    loaded(events(under(sensor, "events")), (all) => {
      const rows = [...all].sort((a, b) => isOpen(b) - isOpen(a) || b.id - a.id).slice(0, pages.limit);
      return [table(columns, rows, ({ id }) => id, "No event has been declared."), pages.button(rows)];
    }),
  ];
}

function standing(event) {
  if (event.cancelled) return badge(["Cancelled", "off"]);
  if (!isOpen(event)) return isInstant(event) ? "Applied" : "Ended";
  return badge([seconds(event.start) > now() ? "Planned" : "In force", "waiting"]);
}

const timeField = (label, name) => field(`${label} (plant time)`, { name, value: "now", required: true }, TIME_HINT);

function declare(kind, sensor) {
  const [title, effect] = KINDS[kind];
  const hasInput = kind === "maintenance" || isInstant({ kind });
  const fields = [
    hasInput &&
      choice(
        "Input",
        "input",
        sensor.inputs.map(({ name }) => name),
      ),
    timeField("From", "start"),
    isInstant({ kind })
      ? h("div.pair", field("Gain", { name: "gain", value: 1 }), field("Offset", { name: "offset", value: 0 }))
      : field("Until (plant time)", { name: "end" }, "Leave it empty while the event lasts"),
    reasonField(),
  ];
  function send({ gain, offset, end, ...rest }) {
    const scale = { gain: typedNumber(gain || "1"), offset: typedNumber(offset || "0") };
    return post(under(sensor, "events"), { kind, end: end || null, ...scale, ...rest });
  }
  ask({ title: `${title}: ${sensor.name}`, text: `${effect} It may be back-dated.`, fields, verb: "Declare", send });
}

function buttons(event, sensor) {
  const title = [KINDS[event.kind][0], event.input].filter(Boolean).join(", ");
  const button = (verb, path, text, fields) => {
    const send = (body) => post(under(sensor, `events/${event.id}/${path}`), body);
    const run = () => ask({ title: `${verb}: ${title}`, text, fields: fields?.(), verb, send });
    return action(`${verb}…`, "operator", run, { kind: "small" });
  };
  return [
    isOpen(event) &&
      button("End", "end", "The end may be back-dated.", () => [timeField("Ended", "end"), reasonField(false)]),
    !event.cancelled &&
      button("Withdraw", "cancel", "It is cancelled, and the model is refitted as if it had never been declared."),
  ];
}
