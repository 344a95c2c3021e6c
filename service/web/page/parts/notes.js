// What the service says besides its numbers.

import { html } from "../core/html.js";
import { sentence } from "../core/words.js";

/** Each message once. Those of the `card` are left to the banner. */
export function Notes({ notes, card, label = "Notes" }) {
  const messages = new Set(notes.map(({ message }) => message));
  for (const { message } of card?.notes ?? []) messages.delete(message);
  return (
    messages.size > 0 &&
    html`<ul class="notes" aria-label=${label}>
      ${[...messages].map((message) => html`<li>${sentence(message)}</li>`)}
    </ul>`
  );
}
