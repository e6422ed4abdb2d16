// Calls the daemon. The token is kept for this tab only, and travels only in the Authorization header.

const TOKEN = "softsensor-token";

/** The daemon's refusal, or with code 0 its silence. */
export class Refusal extends Error {
  constructor(code, message) {
    super(message);
    this.code = code;
  }
}

export const token = {
  get: () => sessionStorage.getItem(TOKEN),
  // A stray character would make the browser refuse the header, which would look like a lost daemon.
  set: (text) => sessionStorage.setItem(TOKEN, text.trim().replace(/[^!-~]/g, "?")),
  forget: () => sessionStorage.removeItem(TOKEN),
};

async function call(path, query, seconds, silence, request = {}) {
  const headers = { ...request.headers, ...(token.get() && { Authorization: `Bearer ${token.get()}` }) };
  let reply, answer;
  try {
    const signal = AbortSignal.timeout(seconds * 1000);
    reply = await fetch(`api/v1/${path}?${new URLSearchParams(query)}`, { ...request, headers, signal });
    answer = await reply.json();
  } catch {
    throw new Refusal(0, reply?.ok === false ? `the daemon answered with error ${reply.status}; see its log` : silence);
  }
  if (!reply.ok) throw new Refusal(reply.status, answer.error);
  return answer;
}

export const get = (path, query = {}, seconds = 30) => call(path, query, seconds, "the daemon does not answer");

const UNCONFIRMED = "the daemon did not answer, so this may or may not have been done; check the audit log";

export function post(path, body) {
  const headers = { "Content-Type": "application/json" };
  return call(path, {}, 30, UNCONFIRMED, { method: "POST", headers, body: JSON.stringify(body) });
}

export const upload = (path, file) => call(path, { name: file.name }, 120, UNCONFIRMED, { method: "POST", body: file });

export const under = (sensor, path) => `sensors/${encodeURIComponent(sensor.name)}/${path}`;
