// Who may press a button, and the dialog that confirms what it does.

import { h, show } from "./dom.js";
import { fault, field } from "./parts.js";
import { refresh, state } from "./state.js";

const ROLES = ["viewer", "lab", "operator", "engineer"];

/** Why this cannot be done now; empty if it can. */
export function obstacle(role) {
  if (state.lost) return "This page has lost the daemon, so nothing can be changed.";
  if (!state.caller) return `Read only. This needs a sign-in with the ${role} role.`;
  const isEnough = ROLES.indexOf(state.caller.role) >= ROLES.indexOf(role);
  return isEnough ? "" : `This needs the ${role} role, and you are signed in as ${state.caller.role}.`;
}

/** A barred button can still be reached and pressed, and then says why: a tablet shows no tooltips. */
export function action(label, role, run, { barred = "", kind = "", ...attributes } = {}) {
  const why = obstacle(role) || barred;
  const onclick = (event) => {
    if (why) event.preventDefault();
    if (why) tell(label, h("p", why));
    else run?.(event);
  };
  const marks = { "aria-disabled": why ? "true" : null, title: why || null };
  return h(`button.${kind}`, { type: "button", onclick, ...marks, ...attributes }, label);
}

function open(title, content) {
  const dialog = h("dialog", { "aria-label": title }, h("h2", title), content);
  dialog.addEventListener("close", () => dialog.remove());
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

const closer = (label) =>
  h("button", { type: "button", onclick: (event) => event.target.closest("dialog").close() }, label);

export const tell = (title, ...content) => open(title, [content, h("div.buttons", closer("Close"))]);

export const reasonField = (required = true) =>
  field(required ? "Reason" : "Reason (optional)", { name: "why", required, maxlength: 500 }, "Kept in the audit log");

/** Asks before `send(values)`. A refusal is shown in the dialog, which keeps what was typed. */
export function ask({ title, text, fields = [reasonField()], verb, send }) {
  const [refusal, submit] = [h("div", { role: "alert" }), h("button.primary", verb)];
  async function onsubmit(event) {
    event.preventDefault();
    submit.disabled = true;
    try {
      await send(Object.fromEntries(new FormData(event.target)));
      dialog.close();
    } catch (error) {
      submit.disabled = false;
      if (dialog.open) show(refusal, fault(error.message));
      else tell(title, fault(error.message));
    }
    refresh();
  }
  const buttons = h("div.buttons", closer("Cancel"), submit);
  const dialog = open(title, h("form", { onsubmit }, h("p", text), fields, refusal, buttons));
}
