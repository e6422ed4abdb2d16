// Numbers and states as an operator reads them, and numbers as one types them.

export const NONE = "–";

export const number = (value, digits = 4) =>
  value == null ? NONE : String(Number(Math.abs(value) >= 10 ** digits ? value.toFixed(0) : value.toPrecision(digits)));

export const signed = (value, digits = 3) => (value > 0 ? "+" : "") + number(value, digits);
export const percent = (share) => (share == null ? NONE : `${Math.round(100 * share)}%`);
export const withUnit = (text, unit) => (unit && text !== NONE ? `${text} ${unit}` : text);
export const labValue = (value) => number(value, 7);
export const count = (many, noun) => `${many} ${noun}${many === 1 ? "" : "s"}`;
export const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);

/** The daemon's phrases start in lower case. One that starts with a tag's name, such as "pH", must stay as it is. */
export const sentence = (text) => (/^[a-z]+[ :]/.test(text) ? capital(text) : text) + (/[^.]$/.test(text) ? "." : "");

/** A value to the digits that its interval supports. */
export function estimate(value, { lower, upper }) {
  if (value == null || !(upper > lower)) return number(value);
  return value.toFixed(Math.min(12, Math.max(0, 1 - Math.floor(Math.log10((upper - lower) / 2)))));
}

export const interval = (band) =>
  band.lower == null ? NONE : `${estimate(band.lower, band)} to ${estimate(band.upper, band)}`;

/** Takes a decimal point or a decimal comma. */
export function typedNumber(text) {
  const typed = text.trim();
  if (/^[+-]?[1-9]\d{0,2},\d{3}$/.test(typed)) {
    throw new Error(`${typed} can be read in two ways; write ${typed.replace(",", ".")} or ${typed.replace(",", "")}`);
  }
  const value = /^[-+\d.,e]+$/i.test(typed) ? Number(typed.replace(",", ".")) : NaN;
  if (!Number.isFinite(value)) throw new Error(`"${typed}" is not a number; write digits only, such as 48.5`);
  return value;
}

// The words for each status and its tone, the gravest first.
export const STATUSES = {
  lost: ["No contact", "alarm"],
  bad: ["Bad", "alarm"],
  uncertain: ["Uncertain", "warning"],
  settling: ["Settling", "waiting"],
  collecting: ["Collecting", "waiting"],
  out_of_service: ["Out of service", "off"],
  good: ["Good", "normal"],
};

export const ASSAY_STATES = {
  taken: ["Taken", "normal"],
  held: ["Held back", "warning"],
  unused: ["Not used", "off"],
  retracted: ["Retracted", "off"],
  pending: ["Stored", "waiting"],
};
