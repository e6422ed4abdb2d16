// How the serving model was tuned: C, σ, and the search's best error after each generation.

import { h } from "../parts/dom.js";
import { number } from "../text/numbers.js";
import { count } from "../text/words.js";
import { extent } from "../trend/scale.js";

export function tuning(model) {
  const errors = model.convergence;
  const search = `The ${model.tuner} search took its error from ${number(errors[0])} to ${number(errors.at(-1))}`;
  return h(
    "div.bar.tuning",
    h("span", h("b", `Model ${model.version}: `), `C = ${number(model.C, 3)}, σ = ${number(model.sigma, 3)}.`),
    errors.length > 1 && [h("span", `${search} in ${count(errors.length, "generation")}.`), curve(errors)],
  );
}

function curve(errors) {
  const [lowest, highest] = extent(errors);
  const point = (error, generation) => `${generation},${(highest - error) / (highest - lowest || 1)}`;
  const box = { viewBox: `0 -0.1 ${errors.length - 1} 1.2`, preserveAspectRatio: "none" };
  return h("svg", { ...box, role: "img", "aria-label": "Convergence" }, h("path", { d: `M${errors.map(point).join("L")}` }));
}
