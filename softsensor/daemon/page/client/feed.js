// Data that a view loads for itself, such as a trend or a list, and reloads for as long as the view is drawn.

import { redraw, state } from "./state.js";

// In milliseconds. What is slow to answer is asked for less often, to spare the daemon. The longest pause keeps one
// stalled answer from putting off the next for minutes.
const SHORTEST_PAUSE = 2000;
const LONGEST_PAUSE = 8000;
const PAUSE_PER_WAIT = 10;
// Data that is older has missed a reload, and must not look live.
const OLD_AFTER = LONGEST_PAUSE + 4000;

/**
 * Returns a function that takes the arguments of `load`, and gives at once what is known:
 * `data` and `error` of the last load, `isCurrent` if that load had these arguments, and `isOld`.
 */
export function feed(load) {
  let latest = {};
  let running = null;

  async function reload(request, args) {
    running = request;
    const askedAt = Date.now();
    let outcome;
    try {
      outcome = { data: await load(...args), dataFrom: askedAt };
    } catch (error) {
      const kept = request.key === latest.key ? latest : {};
      outcome = { data: kept.data, dataFrom: kept.dataFrom, error: error.message };
    }
    const isOvertaken = running !== request;
    if (isOvertaken) return;
    running = null;
    latest = { ...request, ...outcome, dueAt: Date.now() + pauseAfter(Date.now() - askedAt) };
    redraw();
  }

  function isDue(request) {
    // A request that hangs is not waited for once something else is wanted.
    if (running) return !isSame(request, running);
    return !isSame(request, latest) || Date.now() > latest.dueAt;
  }

  return (...args) => {
    const request = { key: JSON.stringify(args), generation: state.generation };
    if (!state.lost && isDue(request)) reload(request, args);
    return {
      data: latest.data,
      error: latest.error,
      isCurrent: request.key === latest.key,
      isOld: Date.now() - latest.dataFrom > OLD_AFTER,
    };
  };
}

const isSame = (one, other) => one.key === other.key && one.generation === other.generation;

const pauseAfter = (wait) => Math.min(LONGEST_PAUSE, Math.max(SHORTEST_PAUSE, PAUSE_PER_WAIT * wait));
