// The top of every view: where you are, the plant's time, who is signed in, and what is wrong with the daemon.

import { h } from "./dom.js";
import { needsAttention } from "./overview.js";
import { fault, notice } from "./parts.js";
import { state, useToken } from "./state.js";
import { duration, toSecond } from "./time.js";
import { sentence } from "./words.js";

export function header(all, sensor) {
  const { status } = state;
  const troubled = state.lost ? 0 : all.filter(needsAttention).length;
  return h(
    "header",
    h("strong.brand", "softsensor"),
    Boolean(sensor) &&
      all.length > 1 &&
      h("a", { href: "." }, `‹ All ${all.length} sensors`, troubled > 0 && `, ${troubled} to look at`),
    status?.simulated && h("span.simulated", "Simulated data"),
    h("span.clock", status && !state.lost && [h("time", toSecond(status.now)), ` plant time (${status.timezone})`]),
    state.caller ? signedIn(state.caller) : signIn(),
  );
}

const signedIn = ({ name, role }) =>
  h("div.account", h("span", `${name} (${role})`), h("button", { onclick: () => useToken("") }, "Sign out"));

function signIn() {
  function onsubmit(event) {
    event.preventDefault();
    useToken(event.target.elements.token.value);
    event.target.reset();
  }
  const attributes = { name: "token", type: "password", required: true, placeholder: "Token", "aria-label": "Token" };
  return h(
    "form.account",
    { onsubmit },
    !state.locked && h("span", "Read only"),
    h("input", attributes),
    h("button", "Sign in"),
  );
}

export function banners() {
  const problems = state.lost ? [] : (state.status?.problems ?? []);
  return h(
    "div.banners",
    { role: "alert" },
    Boolean(state.lost) && lost(),
    fault(state.signInFault),
    problems.map((problem) => notice("warning", sentence(problem))),
  );
}

function lost() {
  const silence = duration((Date.now() - state.heardAt) / 1000);
  return h(
    "div.notice.alarm.lost",
    h(
      "div",
      h("strong", "No contact with the daemon. Nothing here is live. "),
      sentence(state.lost),
      state.status && ` Last heard at ${toSecond(state.status.now)}`,
      // A screen reader would otherwise read the banner out at every tick.
      state.status && h("span", { "aria-hidden": "true" }, `, ${silence} ago.`),
      " Still trying.",
    ),
  );
}
