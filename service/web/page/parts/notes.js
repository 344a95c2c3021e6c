// What the service says besides its numbers.

import { html } from "../core/html.js";
import { sentence } from "../core/words.js";

// These put the verdict itself in doubt, so they stand beside it.
const DOUBTS = ["limit_unlike_estimate", "limit_unlike_results", "not_spec_age"];

export function Doubts({ notes }) {
  const messages = new Set(notes.filter(({ code }) => DOUBTS.includes(code)).map((n) => n.message));
  return [...messages].map((message) => html`<p class="doubt" role="note">${message}</p>`);
}

/** Each message once. Those of the `card` are left to the banner, and some to `Doubts`. */
export function Notes({ notes, card, heading, label = "Notes" }) {
  const told = new Set((card?.notes ?? []).map(({ message }) => message));
  const own = notes.filter(({ code, message }) => !DOUBTS.includes(code) && !told.has(message));
  const messages = new Set(own.map(({ message }) => sentence(message)));
  return (
    messages.size > 0 &&
    html`${heading && html`<h2>${heading}</h2>`}
      <ul class="notes" aria-label=${label}>
        ${[...messages].map((message) => html`<li>${message}</li>`)}
      </ul>`
  );
}
