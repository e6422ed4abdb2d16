// What the page knows, and how it keeps that fresh.

import { get, token } from "./api.js";

const ANSWER_WITHIN = 4; // seconds, after which the daemon counts as lost

export const state = {
  status: null, // the last answer of /status
  heardAt: 0, // by the browser's clock, in milliseconds
  lost: "", // why the last poll failed
  caller: null,
  locked: false, // reading needs a token
  signInFault: "",
  changes: 0, // counts what has been done from this page
};

let draw;
let timer;
let polls = 0;

export const redraw = () => draw();

// The daemon's work for each poll grows with its sensors.
const pause = () => Math.max(1000, 10 * (state.status?.sensors.length ?? 0));

export function start(drawPage) {
  draw = drawPage;
  // Timers stop while a tab or a tablet sleeps, so what is on the screen at waking may be old.
  document.addEventListener("visibilitychange", () => {
    if (Date.now() - state.heardAt > pause() + ANSWER_WITHIN * 1000) state.lost ||= "this page has been asleep";
    redraw();
    poll();
  });
  poll();
}

async function poll() {
  clearTimeout(timer);
  const mine = ++polls;
  let news;
  try {
    const caller = token.get() && (state.caller ?? (await get("whoami", {}, ANSWER_WITHIN)));
    const status = await get("status", {}, ANSWER_WITHIN);
    news = { status, caller, heardAt: Date.now(), lost: "", locked: false };
  } catch (error) {
    if (error.code === 401 && token.get()) return mine === polls && useToken("", error.message);
    news = error.code === 401 ? { status: null, lost: "", locked: true } : { lost: error.message };
  }
  if (mine !== polls) return;
  Object.assign(state, news);
  timer = setTimeout(poll, pause());
  redraw();
}

/** With no text, signs out. */
export function useToken(text, fault = "") {
  if (text.trim()) token.set(text);
  else token.forget();
  Object.assign(state, { caller: null, signInFault: fault });
  refresh();
}

/** Reads everything again, as after an action. */
export function refresh() {
  state.changes += 1;
  return poll();
}

/** Returns a function that gives `{data, error}` for its arguments, and reloads them for as long as it is called. */
export function feed(load) {
  let latest = {};
  let loaded = {};
  let isLoading = false;

  async function reload(key, args) {
    const [began, seen] = [performance.now(), state.changes];
    isLoading = true;
    try {
      latest = { data: await load(...args) };
    } catch (error) {
      latest = { data: key === loaded.key ? latest.data : undefined, error: error.message };
    }
    // What is slow to answer is asked for less often, to spare the daemon.
    loaded = { key, seen, due: performance.now() + Math.max(2000, 10 * (performance.now() - began)) };
    isLoading = false;
    redraw();
  }

  return (...args) => {
    const key = JSON.stringify(args);
    const isDue = key !== loaded.key || state.changes !== loaded.seen || performance.now() > loaded.due;
    if (isDue && !isLoading && !state.lost) reload(key, args);
    return { ...latest, isCurrent: key === loaded.key };
  };
}

/** The sensors, without any number that could be taken for live once the daemon is lost. */
export function sensors() {
  if (!state.lost) return state.status.sensors;
  return state.status.sensors.map((sensor) => ({
    ...sensor,
    ...{ value: null, lower: null, upper: null, control_value: null, age: null, ok_for_control: false },
    status: "lost",
    reason: "this page has lost the daemon",
    remedy: "Use lab results. Check the network and the softsensor service.",
    inputs: sensor.inputs.map((input) => ({ ...input, value: null, quality: "unknown", problem: "" })),
  }));
}
