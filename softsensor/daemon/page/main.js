// Chooses the view from the address: /?sensor=NAME#TAB, or /#token=TOKEN to sign in.

import { show, h } from "./dom.js";
import { banners, header } from "./header.js";
import { overview } from "./overview.js";
import { notice } from "./parts.js";
import { afterSensorView, sensorView } from "./sensor.js";
import { redraw, sensors, start, state, useToken } from "./state.js";
import { STATUSES } from "./words.js";

const wanted = new URLSearchParams(location.search).get("sensor");

function draw() {
  const all = state.status ? sensors() : [];
  const sensor = all.find(({ name }) => name === wanted) ?? (!wanted && all.length === 1 ? all[0] : null);
  document.title = sensor ? `${STATUSES[sensor.status][0]} · ${sensor.name} · softsensor` : "softsensor";
  show(document.getElementById("page"), header(all, sensor), banners(), sensor ? sensorView(sensor) : otherView(all));
  if (sensor) afterSensorView(sensor);
}

function otherView(all) {
  if (state.locked)
    return h("main.message", h("h1", "Sign in"), h("p", "Reading needs a token here. Enter yours above."));
  if (!state.status) return h("main.message", h("p", "Waiting for the daemon…"));
  return overview(all, wanted && notice("warning", `There is no sensor named "${wanted}". Choose one below.`));
}

function takeTokenFromAddress() {
  const offered = new URLSearchParams(location.hash.slice(1)).get("token");
  if (offered === null) return;
  history.replaceState(null, "", location.pathname + location.search);
  useToken(offered);
}

start(draw);
takeTokenFromAddress();
addEventListener("hashchange", () => {
  takeTokenFromAddress();
  redraw();
});
