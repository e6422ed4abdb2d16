// Dialogs. They are drawn again with the page, so their content is given as a function.

import { CHANGED_MEANWHILE } from "../client/api.js";
import { redraw, refresh } from "../client/state.js";
import { h, show } from "./dom.js";
import { oneLine, reasonField } from "./fields.js";
import { fault } from "./notices.js";

const openDialogs = new Map(); // Each element, with the function that gives its content.

export function drawDialogs() {
  for (const [dialog, content] of openDialogs) show(dialog, content());
}

function open(title, view) {
  const content = () => [h("h2", title), view()];
  const dialog = h("dialog", { "aria-label": title }, content());
  openDialogs.set(dialog, content);
  dialog.addEventListener("close", () => {
    openDialogs.delete(dialog);
    dialog.remove();
  });
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

function closer(label) {
  return h("button", { type: "button", onclick: (event) => event.target.closest("dialog").close() }, label);
}

export const tell = (title, view) => open(title, () => [view(), h("div.buttons", closer("Close"))]);

/**
 * Asks before `send(values)`, which gets the values of `fields()` by name. A refusal is shown in the dialog, which
 * keeps what was typed. If what the dialog shows has changed meanwhile, it can only be closed, unless `lookAgain`
 * is there to bring it up to date.
 */
export function ask({ title, text, verb, send, fields = reasonField, isReady = () => true, lookAgain }) {
  let refusal = "";
  let isSending = false;
  let isOutdated = false;

  async function onsubmit(event) {
    event.preventDefault();
    const values = Object.fromEntries(new FormData(event.target));
    refusal = "";
    isSending = true;
    redraw();
    try {
      await send({ ...values, why: oneLine(values.why ?? "") });
      dialog.close();
    } catch (error) {
      showRefusal(error);
    }
    isSending = false;
    refresh();
    redraw();
  }

  function showRefusal(error) {
    refusal = error.message;
    if (!dialog.open) return tell(title, () => fault(refusal));
    if (error.code !== CHANGED_MEANWHILE) return;
    if (lookAgain) lookAgain();
    else isOutdated = true;
  }

  function view() {
    const submit = h("button.primary", { disabled: isSending || isOutdated || !isReady() }, verb);
    const buttons = h("div.buttons", closer(isOutdated ? "Close" : "Cancel"), submit);
    return h(
      "form",
      { onsubmit },
      h("p", text),
      h("div.fields", fields()),
      h("footer", h("div", { role: "alert" }, fault(refusal)), buttons),
    );
  }

  const dialog = open(title, view);
}
