// A field for a time. The daemon reads what is typed, the field shows the full date that it understood, and that very
// time is what the form sends. So the rules for times stand in one place, and what was shown is what is stored.

import { get, under } from "../client/api.js";
import { redraw } from "../client/state.js";
import { fromNow, inFull, now, toSecond } from "../text/time.js";
import { sentence } from "../text/words.js";
import { h } from "./dom.js";
import { field } from "./fields.js";

const EXAMPLES = "14:30, 2h ago or 2027-01-31 14:30";
const LONGEST = 64;

export class TimeField {
  #text = "";
  #given = null; // An exact time that the field was filled with. It has more digits than the field shows.
  #reading = {}; // Of the text: the question, a promise that it is answered, and then `at` or `fault`.

  /** `rules()` gives what the daemon needs to read the time, such as its purpose. */
  constructor({ label, name, sensor, rules, text = "", required = true }) {
    this.label = label;
    this.name = name;
    this.sensor = sensor;
    this.rules = rules;
    this.required = required;
    this.#text = text;
  }

  /** Gives the field an exact time, or with null empties it. A form that is already drawn must then be reset. */
  fill(time) {
    this.#given = time;
    this.#text = time ? toSecond(time) : "";
  }

  get text() {
    return this.#text.trim();
  }

  get isAsFilled() {
    return this.#given != null && this.text === toSecond(this.#given);
  }

  /** It moves on while the form is open, so the daemon is left to read it when it is sent. */
  get #isNow() {
    return this.text.toLowerCase() === "now";
  }

  /** The time to send, or null if the field is empty. Throws if it is not understood. */
  async understood() {
    if (!this.text) return null;
    if (this.isAsFilled) return this.#given;
    if (this.#isNow) return "now";
    // A time that was in the future, or that the daemon did not answer for, may be right by now.
    if (this.#reading.fault) this.#reading = {};
    const reading = this.#read();
    await reading.answered;
    if (reading.fault) throw new Error(reading.fault);
    return reading.at;
  }

  #read() {
    const query = { text: this.text, ...this.rules() };
    const question = JSON.stringify(query);
    if (question === this.#reading.question) return this.#reading;
    const reading = { question };
    reading.answered = get(under(this.sensor, "time"), query)
      .then((answer) => (reading.at = answer.at))
      .catch((error) => (reading.fault = error.message))
      .then(redraw);
    this.#reading = reading;
    return reading;
  }

  #type(text) {
    this.#text = text;
    // "10min ago" means another time when it is typed again.
    this.#reading = {};
    redraw();
  }

  view(whenEmpty = EXAMPLES) {
    const attributes = {
      name: this.name,
      value: this.#text,
      required: this.required,
      maxlength: LONGEST,
      oninput: (event) => this.#type(event.target.value),
    };
    return field(`${this.label} (plant time)`, attributes, this.text ? this.#meaning() : whenEmpty);
  }

  #meaning() {
    if (this.isAsFilled) return understoodAs(this.#given);
    if (this.#isNow) return understoodAs(now());
    const { at, fault } = this.#read();
    if (fault) return h("span.not-understood", sentence(fault));
    return at ? understoodAs(at) : "…";
  }
}

export const understoodAs = (time) => h("span.understood", h("b", inFull(time)), ` (${fromNow(time)})`);
