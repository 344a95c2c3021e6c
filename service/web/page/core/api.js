// Calls to the public API. Paths are relative, so the page works under a proxy's prefix.

import { askForKey, cancellations, key, KEY_HEADER, keyHeader, keyNeeded } from "./key.js";

/** A failure to show to the user: `faults` is a list of `{path, message, type}`. */
export class Refusal extends Error {
  constructor(...faults) {
    super(faults.map(({ message }) => message).join("; "));
    this.faults = faults;
  }

  static of(message) {
    return new Refusal({ path: [], message });
  }
}

async function refusalOf(response) {
  const { detail } = await response.json().catch(() => ({}));
  if (!Array.isArray(detail)) {
    return Refusal.of(detail ?? `The service answered with status ${response.status}.`);
  }
  const fault = ({ loc, msg, type }) => ({ path: loc.slice(1), message: msg, type });
  return new Refusal(...detail.map(fault));
}

/** In `query`, a list repeats its name and a blank is left out. */
function address(path, query) {
  const pairs = Object.entries(query)
    .flatMap(([name, values]) => [values].flat().map((value) => [name, value]))
    .filter(([, value]) => value != null && value !== "");
  return pairs.length ? `${path}?${new URLSearchParams(pairs)}` : path;
}

/**
 * A request that lacks a key, or the `admin` key, asks for it and is sent again. `instead` says
 * what the caller will do if none is given.
 */
export async function send(path, { query = {}, type, admin = false, instead, ...request } = {}) {
  const held = key.peek();
  for (let asked = false; ; asked = true) {
    const [tried, cancelledBefore] = [key.peek(), cancellations];
    const headers = { ...keyHeader(), ...(type && { "Content-Type": type }) };
    const response = await fetch(address(path, query), { ...request, headers }).catch(() => {
      throw Refusal.of("The service did not answer. Check that it is running, then try again.");
    });
    if (response.ok) return response;
    const refusal = Object.assign(await refusalOf(response), { status: response.status });
    // A refusal that a key would mend says where to send one. Others have status 403 too.
    const { status, message } = refusal;
    if (status !== 401 && !(status === 403 && message.includes(KEY_HEADER))) throw refusal;
    const hasNewKey = key.peek() !== tried;
    const mayAsk = cancellations === cancelledBefore; // Cancel holds for those already on their way
    if (hasNewKey) continue;
    if (mayAsk && (await askForKey({ admin, instead, refused: asked }))) continue;
    if (admin) key.value = held; // a mistyped admin key must not cost the key that predicts
    throw Object.assign(Refusal.of(keyNeeded(admin)), { status });
  }
}

export async function get(path, options) {
  return (await send(path, options)).json();
}

/** Posts bytes as a file, a form as it is, and anything else as JSON. Resolves to the response. */
export function post(path, content, options) {
  if (content instanceof FormData) return send(path, { method: "POST", body: content, ...options });
  const request =
    content instanceof Blob
      ? { type: "application/octet-stream", body: content }
      : { type: "application/json", body: JSON.stringify(content) };
  return send(path, { method: "POST", ...request, ...options });
}

export async function ask(path, content, options) {
  return (await post(path, content, options)).json();
}

/** An object as the `NAME=VALUE` items of a repeated query option. */
export function assignments(values = {}) {
  return Object.entries(values).map(([name, value]) => `${name}=${value}`);
}
