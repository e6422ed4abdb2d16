// Chooses the view from the address: /?sensor=NAME#TAB, or /#token=TOKEN to sign in.
//
// The whole page is a function of what is known. Whatever changes that calls `redraw()`.
//
//   client/  talks to the daemon, and keeps what it said     views/  the header, the overview and one sensor
//   parts/   elements, tables, fields and dialogs            trend/  the chart
//   text/    numbers, times and states in words              lab/    entering, revising and uploading results
//   style/   the style sheets                                tabs/   the tabs below the chart

import { redraw, sensors, signIn, start, state } from "./client/state.js";
import { howToSignIn } from "./parts/actions.js";
import { drawDialogs } from "./parts/dialog.js";
import { h, show } from "./parts/dom.js";
import { notice } from "./parts/notices.js";
import { STATUSES } from "./text/words.js";
import { banners, header } from "./views/header.js";
import { overview } from "./views/overview.js";
import { afterSensorView, sensorView } from "./views/sensor.js";

const wantedName = new URLSearchParams(location.search).get("sensor");

function draw() {
  const all = sensors();
  const sensor = chosenSensor(all);
  document.title = sensor ? `${STATUSES[sensor.status].words} · ${sensor.name} · softsensor` : "softsensor";
  show(document.getElementById("page"), header(all, sensor), banners(), sensor ? sensorView(sensor) : otherView(all));
  if (!sensor) return;
  afterSensorView(sensor);
  drawDialogs();
}

function chosenSensor(all) {
  if (wantedName) return all.find((sensor) => sensor.name === wantedName);
  return all.length === 1 ? all[0] : null;
}

function otherView(all) {
  if (state.locked) return h("main.message", h("h1", "Reading needs a token here"), howToSignIn());
  if (!state.status) return h("main.message", h("p", "Waiting for the daemon…"));
  return overview(all, wantedName && notice("warning", `There is no sensor named "${wantedName}". Choose one below.`));
}

function takeTokenFromAddress() {
  const offered = new URLSearchParams(location.hash.slice(1)).get("token");
  if (offered === null) return;
  history.replaceState(null, "", location.pathname + location.search);
  signIn(offered);
}

start(draw);
takeTokenFromAddress();
addEventListener("hashchange", () => {
  takeTokenFromAddress();
  redraw();
});
