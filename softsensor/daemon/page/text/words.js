// The daemon's messages and states, in the words that an operator reads.

import { inPlantTime } from "./time.js";

export const count = (many, noun) => `${many} ${noun}${many === 1 ? "" : "s"}`;
export const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);

/** The daemon writes for a terminal too: times in UTC, and commands between backticks. */
export const readable = (text) => inPlantTime(text).replace(/`([^`]+)`/g, "“$1”");

/** One of the daemon's phrases, with a capital and a full stop. A tag's name at the start, such as "pH", is kept. */
export function sentence(phrase) {
  let text = readable(phrase);
  if (/^[a-z]+[ :]/.test(text)) text = capital(text);
  if (/[^.?]$/.test(text)) text += ".";
  return text;
}

// The gravest first.
export const STATUSES = {
  lost: { words: "No contact", tone: "alarm" },
  bad: { words: "Bad", tone: "alarm" },
  uncertain: { words: "Uncertain", tone: "warning" },
  transition: { words: "Changing grade", tone: "waiting" },
  settling: { words: "Settling", tone: "waiting" },
  collecting: { words: "Collecting", tone: "waiting" },
  out_of_service: { words: "Out of service", tone: "off" },
  good: { words: "Good", tone: "normal" },
};

export const ASSAY_STATES = {
  taken: { words: "Taken", tone: "normal" },
  held: { words: "Held back", tone: "warning" },
  unused: { words: "Not used", tone: "off" },
  retracted: { words: "Retracted", tone: "off" },
  pending: { words: "Stored", tone: "waiting" },
};
