// The key: asked for when the service refuses a request, and sent only in a header.

import { signal } from "@preact/signals";
import { kept } from "./session.js";

export const key = kept("key", "");

/** While the dialog is open: whether it asks for the `admin` key, and how to `settle` it. */
export const question = signal(null);

/** How many times the dialog has been cancelled. */
export let cancellations = 0;

export const KEY_HEADER = "X-API-Key";

export function keyNeeded(admin) {
  return admin ? "Training and activation need the admin key" : "This service needs a key";
}

export function keyHeader() {
  // A header holds bytes, and the service compares the key's UTF-8.
  const bytes = new TextEncoder().encode(key.peek());
  return bytes.length ? { [KEY_HEADER]: String.fromCharCode(...bytes) } : {};
}

/** Resolves to whether a key was given. Requests that are refused together share one dialog. */
export function askForKey({ admin, instead, refused }) {
  if (!question.peek()) {
    const { promise, resolve } = Promise.withResolvers();
    const settle = (typed) => {
      if (typed) key.value = typed;
      else cancellations += 1;
      question.value = null;
      resolve(Boolean(typed));
    };
    question.value = { admin, instead, refused, promise, settle };
  }
  return question.peek().promise;
}
