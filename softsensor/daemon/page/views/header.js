// The top of every view: where you are, the plant's time, who is signed in, and what is wrong with the daemon.

import { signIn, signOut, state } from "../client/state.js";
import { howToSignIn } from "../parts/actions.js";
import { tell } from "../parts/dialog.js";
import { h } from "../parts/dom.js";
import { fault, notice } from "../parts/notices.js";
import { duration, toSecond } from "../text/time.js";
import { sentence } from "../text/words.js";
import { needsAttention } from "./overview.js";

export function header(all, sensor) {
  const { status } = state;
  const hasOthers = sensor != null && all.length > 1;
  const isLive = status != null && !state.lost;
  return h(
    "header",
    h("strong.brand", "softsensor"),
    hasOthers && linkToAll(all),
    status?.simulated && h("span.simulated", "Simulated data"),
    h("span.clock", isLive && [h("time", toSecond(status.now)), ` plant time (${status.timezone})`]),
    state.caller ? signedIn(state.caller) : signInForm(),
  );
}

function linkToAll(all) {
  const troubled = state.lost ? 0 : all.filter(needsAttention).length;
  return h("a", { href: "." }, `‹ All ${all.length} sensors`, troubled > 0 && `, ${troubled} to look at`);
}

function signedIn({ name, role }) {
  return h("div.account", h("span", `${name} (${role})`), h("button", { onclick: signOut }, "Sign out"));
}

function signInForm() {
  function onsubmit(event) {
    event.preventDefault();
    signIn(event.target.elements.token.value);
    event.target.reset();
  }
  const help = h("button.link", { type: "button", onclick: () => tell("Signing in", howToSignIn) }, "Need a token?");
  const box = h("input", {
    name: "token",
    type: "password",
    required: true,
    placeholder: "Token",
    "aria-label": "Token",
  });
  return h("form.account", { onsubmit }, !state.locked && [h("span", "Read only"), help], box, h("button", "Sign in"));
}

export function banners() {
  const problems = state.lost ? [] : (state.status?.problems ?? []);
  return h(
    "div.banners",
    { role: "alert" },
    Boolean(state.lost) && lostBanner(),
    fault(state.signInFault),
    problems.map((problem) => notice("warning", sentence(problem))),
  );
}

function lostBanner() {
  const warning = h("strong", "No contact with the daemon. Nothing here is live. ");
  return h(
    "div.notice.alarm.lost",
    h("div", warning, sentence(state.lost), state.status && lastHeard(), " Still trying."),
  );
}

function lastHeard() {
  const silence = duration((Date.now() - state.heardAt) / 1000);
  // A screen reader would otherwise read the banner out at every tick.
  return [` Last heard at ${toSecond(state.status.now)}`, h("span", { "aria-hidden": "true" }, `, ${silence} ago.`)];
}
