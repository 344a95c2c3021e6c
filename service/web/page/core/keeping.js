// Where a site's documents last: in the service's store, or else in this browser.

import { signal } from "@preact/signals";
import { Refusal, send } from "./api.js";

// No admin key, none that the service would take, or a store that cannot be written.
const NOT_ALLOWED = [401, 403, 409];
const LONGEST_DOCUMENT = 2 ** 20;

/** A value that outlasts the tab, and that the browser's other tabs share. Change it by `set`. */
export function lasting(name, initial) {
  // Services behind one proxy share its origin, and so its storage.
  const item = `groutwall${location.pathname}${name}`;
  const stored = () => JSON.parse(localStorage.getItem(item)) ?? initial;
  const state = signal(stored());
  addEventListener("storage", ({ key }) => [item, null].includes(key) && (state.value = stored()));
  return {
    get value() {
      return state.value;
    },
    set(value) {
      localStorage.setItem(item, JSON.stringify(value));
      state.value = value;
    },
  };
}

export function without(name, { [name]: _, ...others }) {
  return others;
}

/** Resolves to whether the store took the document. If not, the caller keeps it in the browser. */
export async function putInStore(path, document) {
  const request = { method: "PUT", type: "application/json", body: JSON.stringify(document) };
  try {
    await send(path, { ...request, admin: true, instead: "Keep it in this browser" });
    return true;
  } catch (error) {
    if (NOT_ALLOWED.includes(error.status)) return false;
    throw error;
  }
}

/** The JSON object in a file that the user chose. The service checks what it says. */
export async function documentIn(file) {
  try {
    const document = JSON.parse(await file.slice(0, LONGEST_DOCUMENT).text());
    if (document.constructor === Object) return document;
  } catch {
    // told below, as for any other JSON
  }
  throw Refusal.of(`${file.name} is not a document that groutwall wrote. Choose its .json file.`);
}
