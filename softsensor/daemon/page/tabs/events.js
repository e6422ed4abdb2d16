// What people know about the plant and the tags do not show.

import { get, post, under } from "../client/api.js";
import { feed } from "../client/feed.js";
import { action } from "../parts/actions.js";
import { ask } from "../parts/dialog.js";
import { h } from "../parts/dom.js";
import { choice, field, optionalReasonField, reasonField } from "../parts/fields.js";
import { badge, loaded } from "../parts/notices.js";
import { column, Pager, table } from "../parts/table.js";
import { TimeField } from "../parts/time_field.js";
import { labValue, signed, typedNumber } from "../text/numbers.js";
import { now, seconds, toMinute } from "../text/time.js";

const KINDS = {
  maintenance: {
    title: "Input in maintenance",
    effect: "The input's readings are not used while this lasts.",
    hasInput: true,
  },
  instrument_changed: {
    title: "Instrument changed",
    effect: "If you know how it reads: new reading = gain × old reading + offset.",
    hasInput: true,
    isInstant: true,
  },
  cleaning: { title: "Cleaning", effect: "The sensor is out of service while this lasts, and settles afterwards." },
  excluded: { title: "Period excluded", effect: "The model does not learn from assays drawn in this period." },
};

const events = feed(get);
const pager = new Pager(Infinity);

const isInstant = (event) => KINDS[event.kind].isInstant;
const hasEnded = (event) => event.end != null && seconds(event.end) <= now();
const isOpen = (event) => !event.cancelled && !isInstant(event) && !hasEnded(event);
const eventWords = (event) => [KINDS[event.kind].title, event.input].filter(Boolean).join(", ");

export function eventsTab(sensor) {
  const columns = [
    column("Id", (event) => event.id, "number"),
    column("Event", (event) => KINDS[event.kind].title, "tight"),
    column("Input", inputWords),
    column("From", (event) => toMinute(event.start), "tight"),
    column("Until", (event) => event.end && toMinute(event.end), "tight"),
    column("State", standing, "tight"),
    column("Reason", (event) => event.note),
    column("", (event) => buttons(event, sensor), "actions"),
  ];
  const declareButton = (kind) => action(`${KINDS[kind].title}…`, "operator", () => askToDeclare(kind, sensor));
  return [
    h("div.bar", Object.keys(KINDS).map(declareButton)),
    loaded(events(under(sensor, "events")), (all) => {
      const newestFirst = [...all].sort((one, other) => other.id - one.id);
      const closed = newestFirst.filter((event) => !isOpen(event));
      const rows = [...newestFirst.filter(isOpen), ...closed].slice(0, pager.limit);
      return [table(columns, rows, (event) => event.id, "No event has been declared."), pager.button(rows)];
    }),
  ];
}

function inputWords(event) {
  if (!isInstant(event)) return event.input;
  return `${event.input}: × ${labValue(event.gain)}, offset ${signed(event.offset, 7)}`;
}

function standing(event) {
  if (event.cancelled) return badge({ words: "Cancelled", tone: "off" });
  if (seconds(event.start) > now()) return badge({ words: "Planned", tone: "waiting" });
  if (isOpen(event)) return badge({ words: "In force", tone: "waiting" });
  return isInstant(event) ? "Applied" : "Ended";
}

function buttons(event, sensor) {
  const button = (label, askTo) => action(label, "operator", () => askTo(event, sensor), { kind: "small" });
  return [isOpen(event) && button("End…", askToEnd), !event.cancelled && button("Withdraw…", askToWithdraw)];
}

function askToDeclare(kind, sensor) {
  const { title, effect, hasInput, isInstant } = KINDS[kind];
  const startRules = () => ({ purpose: "event_start", kind });
  const start = new TimeField({ label: "From", name: "start", sensor, rules: startRules, text: "now" });
  const endRules = () => ({ purpose: "event_end", kind, start: start.text });
  const end = new TimeField({ label: "Until", name: "end", sensor, rules: endRules, required: false });
  const inputNames = sensor.inputs.map((input) => input.name);
  const scaleFields = () =>
    h("div.pair", field("Gain", { name: "gain", value: 1 }), field("Offset", { name: "offset", value: 0 }));

  async function send({ input, gain, offset, why }) {
    await post(under(sensor, "events"), {
      kind,
      input,
      start: (await start.understood()) ?? "",
      end: await end.understood(),
      gain: typedNumber(gain || "1"),
      offset: typedNumber(offset || "0"),
      why,
    });
  }

  ask({
    title: `${title}: ${sensor.name}`,
    text: `${effect} It may be back-dated.`,
    fields: () => [
      hasInput && choice("Input", "input", inputNames),
      start.view(),
      isInstant ? scaleFields() : end.view("Leave it empty while the event lasts"),
      reasonField(),
    ],
    verb: "Declare",
    send,
  });
}

/** The revision is the one that the dialog shows. The daemon refuses if a colleague has made another since. */
function revise(event, sensor, path, body) {
  return post(under(sensor, `events/${event.id}/${path}`), { ...body, revision: event.revision });
}

function askToEnd(event, sensor) {
  const rules = () => ({ purpose: "event_end", event: event.id });
  const end = new TimeField({ label: "Ended", name: "end", sensor, rules, text: "now" });
  ask({
    title: `End: ${eventWords(event)}`,
    text: `Its start is ${toMinute(event.start)}. The end may be back-dated.`,
    fields: () => [end.view(), optionalReasonField()],
    verb: "End",
    send: async ({ why }) => revise(event, sensor, "end", { end: (await end.understood()) ?? "", why }),
  });
}

function askToWithdraw(event, sensor) {
  ask({
    title: `Withdraw: ${eventWords(event)}`,
    text: "It is cancelled, and the model is refitted as if it had never been declared.",
    verb: "Withdraw",
    send: ({ why }) => revise(event, sensor, "cancel", { why }),
  });
}
