// What the page knows about the daemon, and the polling that keeps it fresh.

import { get, UNAUTHORIZED } from "./api.js";
import { currentToken, forgetToken, forgetTokenInAllTabs, keepToken, shareToken } from "./token.js";

const ANSWER_WITHIN = 4; // seconds, after which the daemon counts as lost

export const state = {
  status: null, // the last answer of /status
  heardAt: 0, // by the browser's clock, in milliseconds
  lost: "", // why the last poll failed
  caller: null, // the name and role of who is signed in
  locked: false, // reading needs a token
  signInFault: "",
  generation: 0, // goes up when all that was loaded may be out of date: after an action, or a loss of contact
};

let drawPage;
let pollTimer;
let pollsBegun = 0;

export const redraw = () => drawPage();

/** In milliseconds. The daemon's work for each poll grows with its sensors. */
function pauseBetweenPolls() {
  const sensorCount = state.status?.sensors.length ?? 0;
  return Math.max(1000, 10 * sensorCount);
}

export function start(draw) {
  drawPage = draw;
  shareToken(signIn);
  document.addEventListener("visibilitychange", wake);
  poll();
}

/** Timers stop while a tab or a tablet sleeps, so what is on the screen at waking may be old. */
function wake() {
  const silence = Date.now() - state.heardAt;
  if (silence > pauseBetweenPolls() + ANSWER_WITHIN * 1000) state.lost ||= "this page has been asleep";
  redraw();
  poll();
}

async function poll() {
  clearTimeout(pollTimer);
  pollsBegun += 1;
  const thisPoll = pollsBegun;
  const news = await askForNews();
  const isOvertaken = thisPoll !== pollsBegun;
  if (isOvertaken) return;
  if (news.locked && currentToken()) return refuseToken();
  if (state.lost && !news.lost) state.generation += 1;
  Object.assign(state, news);
  pollTimer = setTimeout(poll, pauseBetweenPolls());
  redraw();
}

async function askForNews() {
  try {
    let caller = null;
    if (currentToken()) caller = state.caller ?? (await get("whoami", {}, ANSWER_WITHIN));
    const status = await get("status", {}, ANSWER_WITHIN);
    return { status, caller, heardAt: Date.now(), lost: "", locked: false };
  } catch (error) {
    if (error.code === UNAUTHORIZED) return { status: null, caller: null, lost: "", locked: true };
    return { lost: error.message };
  }
}

export function signIn(token) {
  keepToken(token);
  changeCaller("");
}

export function signOut() {
  forgetTokenInAllTabs();
  changeCaller("");
}

function refuseToken() {
  forgetToken();
  changeCaller("The token is not known. Check that all of it was copied, or ask for a new one.");
}

function changeCaller(fault) {
  state.caller = null;
  state.signInFault = fault;
  refresh();
}

/** Reads everything again, as after an action. */
export function refresh() {
  state.generation += 1;
  return poll();
}

/** The sensors, without any number that could be taken for live once the daemon is lost. */
export function sensors() {
  const all = state.status?.sensors ?? [];
  if (state.lost) return all.map(withoutLiveNumbers);
  return all.map(withNoticesApart).map(withoutAnsweredQuestion);
}

function withoutLiveNumbers(sensor) {
  return {
    ...sensor,
    value: null,
    lower: null,
    upper: null,
    control_value: null,
    off_spec: null,
    ahead: null,
    settled: null,
    age: null,
    ok_for_control: false,
    control_reason: "",
    notices: [],
    status: "lost",
    reason: "this page has lost the daemon",
    remedy: "Use lab results. Check the network and the softsensor service.",
    inputs: sensor.inputs.map((input) => ({ ...input, value: null, quality: "unknown", problem: "" })),
  };
}

/** The daemon's reason repeats the words of the notices, which the page shows by themselves. */
function withNoticesApart(sensor) {
  let phrases = `; ${sensor.reason}`;
  for (const { text } of sensor.notices) phrases = phrases.replace(`; ${text}`, "");
  const reason = phrases.slice("; ".length);
  return { ...sensor, reason, remedy: reason ? sensor.remedy : "" };
}

/** The status is that of the last sample, so it goes on asking for an approval that has just been given or declined. */
function withoutAnsweredQuestion(sensor) {
  const isAnswered = sensor.causes[0] === "approval" && sensor.shadow == null;
  if (!isAnswered) return sensor;
  return { ...sensor, reason: "an engineer has decided on the model", remedy: "Wait for the next sample." };
}
