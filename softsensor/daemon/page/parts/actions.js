// Buttons that change something, and who may press them.

import { state } from "../client/state.js";
import { tell } from "./dialog.js";
import { h } from "./dom.js";

const ROLES = ["viewer", "lab", "operator", "engineer"];

/** Why something that needs this role cannot be done now; empty if it can. */
export function obstacle(role) {
  if (state.lost) return "This page has lost the daemon, so nothing can be changed.";
  if (!state.caller) return `Read only. This needs a sign-in with the ${role} role.`;
  const isEnough = ROLES.indexOf(state.caller.role) >= ROLES.indexOf(role);
  return isEnough ? "" : `This needs the ${role} role, and you are signed in as ${state.caller.role}.`;
}

export const howToSignIn = (role = "operator") => [
  h("p", "To sign in, paste your token into the box at the top of the page, and press Sign in."),
  h("p", "If you have none, ask whoever runs softsensor. This command on its machine makes one:"),
  h("code", `softsensor token add NAME --role ${role} --config FILE`),
];

/**
 * A button that calls `run(event)`, unless the role or `barred` (a reason) stands in the way.
 * A barred button can still be reached and pressed, and then says why: a tablet shows no tooltips.
 */
export function action(label, role, run, { barred = "", kind = "", ...attributes } = {}) {
  const why = obstacle(role) || barred;
  function explain(event) {
    event.preventDefault();
    const needsSignIn = !state.caller && !state.lost;
    tell(label, () => [h("p", why), needsSignIn && howToSignIn(role)]);
  }
  const behaviour = why ? { onclick: explain, "aria-disabled": "true", title: why } : { onclick: run };
  return h(`button.${kind}`, { type: "button", ...behaviour, ...attributes }, label);
}
