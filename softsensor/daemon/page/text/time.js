// Plant time. Times are seconds since 1970, and "now" is the daemon's, as a simulated plant has its own clock.

import { state } from "../client/state.js";

export const MINUTE = 60;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

/** From ISO text, or from seconds. */
export const seconds = (time) => (typeof time === "string" ? Date.parse(time) / 1000 : time);
export const iso = (at) => new Date(at * 1000).toISOString();
export const now = () => seconds(state.status.now);

const zoneFormats = new Map(); // They are slow to make.

/** How far the plant's clocks are ahead of UTC at that time. */
export function offset(at) {
  const timeZone = state.status.timezone;
  if (!zoneFormats.has(timeZone)) {
    zoneFormats.set(timeZone, new Intl.DateTimeFormat("en", { timeZone, timeZoneName: "longOffset" }));
  }
  const written = zoneFormats.get(timeZone).format(at * 1000); // Such as "1/31/2027, GMT+05:30".
  const [, sign, hours = 0, minutes = 0] = written.match(/GMT(?:(.)(\d+):(\d+))?/);
  const size = hours * HOUR + minutes * MINUTE;
  return sign === "+" ? size : -size;
}

/** "2027-01-31 14:30:05". The daemon reads the same form. */
export function toSecond(time) {
  const at = seconds(time);
  const onTheWall = iso(at + offset(at));
  return onTheWall.slice(0, 19).replace("T", " ");
}

export const toMinute = (time) => toSecond(time).slice(0, 16);

/** "Sunday 31 January 2027, 14:30:05", in which a wrong day is hard to overlook. */
export function inFull(time) {
  const date = new Date(seconds(time) * 1000);
  const part = (options) => date.toLocaleDateString("en-GB", { timeZone: state.status.timezone, ...options });
  const clock = toSecond(time).slice(11);
  return `${part({ weekday: "long" })} ${part({ dateStyle: "long" })}, ${clock}`;
}

/** Rewrites the UTC times in one of the daemon's sentences. */
export function inPlantTime(text) {
  if (!state.status) return text;
  return text.replace(/\d{4}-\d\d-\d\dT[\d:.]+Z/g, (time) => (Number.isNaN(seconds(time)) ? time : toSecond(time)));
}

export function duration(span) {
  const rounded = (value, decimals) => Number(value.toFixed(decimals));
  if (span >= 2 * DAY) return `${rounded(span / DAY, 1)} d`;
  if (span >= 2 * HOUR) return `${rounded(span / HOUR, 1)} h`;
  if (span >= 2 * MINUTE) return `${rounded(span / MINUTE, 0)} min`;
  return `${rounded(span, 0)} s`;
}

export const ago = (time) => `${duration(Math.max(0, now() - seconds(time)))} ago`;

/** "5 min ago", "now" or "in 3 h". */
export function fromNow(time) {
  const ahead = Math.round(seconds(time) - now());
  if (ahead === 0) return "now";
  return ahead > 0 ? `in ${duration(ahead)}` : ago(time);
}
