// Calls the daemon. The token travels only in the Authorization header.

import { currentToken } from "./token.js";

export const NO_ANSWER = 0;
export const UNAUTHORIZED = 401;
export const CHANGED_MEANWHILE = 409;

// How long to wait for an answer, in seconds.
const USUAL_WAIT = 30;
const UPLOAD_WAIT = 120;
// In milliseconds. The same request, sent later than this after one that failed, is a new one and no retry.
const RETRY_WITHIN = 10 * 60 * 1000;

const SILENT = "the daemon does not answer";
const UNCONFIRMED = "the daemon did not answer, so this may or may not be saved. Press again: it is not saved twice";

/** The daemon's refusal, with its HTTP status as the code, or its silence. */
export class Refusal extends Error {
  constructor(code, message) {
    super(message);
    this.code = code;
  }
}

/** A sensor that has a `labInput` stands for that input's results, in place of its product's. */
export function under(sensor, path) {
  const query = sensor.labInput ? `?${new URLSearchParams({ input: sensor.labInput })}` : "";
  return `sensors/${encodeURIComponent(sensor.name)}/${path}${query}`;
}

async function call(path, { query = {}, wait = USUAL_WAIT, whenSilent = SILENT, ...request }) {
  const headers = new Headers(request.headers);
  if (currentToken()) headers.set("Authorization", `Bearer ${currentToken()}`);
  const signal = AbortSignal.timeout(wait * 1000);
  const joint = path.includes("?") ? "&" : "?";
  let reply;
  let answer;
  try {
    reply = await fetch(`api/v1/${path}${joint}${new URLSearchParams(query)}`, { ...request, headers, signal });
    answer = await reply.json();
  } catch {
    if (reply?.ok === false)
      throw new Refusal(NO_ANSWER, `the daemon answered with error ${reply.status}; see its log`);
    throw new Refusal(NO_ANSWER, whenSilent);
  }
  if (!reply.ok) throw new Refusal(reply.status, answer.error);
  return answer;
}

export const get = (path, query, wait) => call(path, { query, wait });

const unconfirmed = new Map(); // For each change that has not been confirmed, its key and when it was last sent.

/** A retry goes with the same key as the first try, and the daemon acts once on each key. */
async function change(path, contents, request) {
  const identity = JSON.stringify([path, contents]);
  const earlier = unconfirmed.get(identity);
  const isRetry = earlier && Date.now() - earlier.sentAt < RETRY_WITHIN;
  const key = isRetry ? earlier.key : randomKey();
  unconfirmed.set(identity, { key, sentAt: Date.now() });
  const headers = { ...request.headers, "Idempotency-Key": key };
  const answer = await call(path, { ...request, method: "POST", headers, whenSilent: UNCONFIRMED });
  unconfirmed.delete(identity);
  return answer;
}

/** Browsers offer `crypto.randomUUID` only over HTTPS and on the daemon's own machine. */
const randomKey = () => crypto.getRandomValues(new Uint32Array(4)).join("-");

const asJson = (body) => ({ headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) });

export const post = (path, body) => change(path, body, asJson(body));

export const upload = (path, bytes, query) => change(path, query, { query, body: bytes, wait: UPLOAD_WAIT });

// These two ask what a change would do, and store nothing.

export const previewPost = (path, body) => call(path, { method: "POST", ...asJson({ ...body, preview: true }) });

export function previewUpload(path, bytes, query) {
  return call(path, { method: "POST", query: { ...query, preview: true }, body: bytes, wait: UPLOAD_WAIT });
}
