// The samples that were noted as they were drawn, and wait for their results.

import { get, post, under } from "../client/api.js";
import { feed } from "../client/feed.js";
import { action } from "../parts/actions.js";
import { ask } from "../parts/dialog.js";
import { h } from "../parts/dom.js";
import { optionalReasonField } from "../parts/fields.js";
import { toSecond } from "../text/time.js";

const draws = feed(get);

export const waitingDraws = (sensor) => draws(under(sensor, "draws")).data ?? [];

const drawWords = (draw) => [toSecond(draw.drawn_at), draw.sample_id].filter(Boolean).join(" · ");

export function waitingList(sensor, { onFillIn, onDropped }) {
  const newestFirst = [...waitingDraws(sensor)].reverse();
  if (newestFirst.length === 0) return null;
  const item = (draw) =>
    h(
      "li",
      { "data-key": draw.id },
      h("span", drawWords(draw)),
      action("Fill in", "lab", () => onFillIn(draw), { kind: "small" }),
      action("Drop…", "lab", () => askToDrop(draw, sensor, onDropped), { kind: "small" }),
    );
  return h("div", h("h2", "Waiting for a result"), h("ul.draws", newestFirst.map(item)));
}

function askToDrop(draw, sensor, onDropped) {
  async function send({ why }) {
    await post(under(sensor, `draws/${draw.id}/drop`), { why });
    onDropped(draw);
  }
  ask({
    title: `Drop the sample of ${drawWords(draw)}`,
    text: "It leaves the list. If a result comes after all, enter it with its draw time.",
    fields: optionalReasonField,
    verb: "Drop",
    send,
  });
}
