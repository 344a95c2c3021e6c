// What each screen's form holds. Typed values last as long as the tab; a file, until a reload.

import { batch, signal } from "@preact/signals";
import { kept, perWorkspace } from "../core/session.js";

export const formState = perWorkspace((name) => {
  const values = kept(`form/${name}`, {});
  const replaced = kept(`before-fill/${name}`, null); // `typed`, and what was `filled` in

  /** All that the user has typed: before the form was filled in for them, and since. */
  function typedByUser() {
    const now = values.peek();
    if (!replaced.peek()) return now;
    const { typed, filled } = replaced.peek();
    const own = { ...typed };
    for (const [id, text] of Object.entries(now).filter(([id, text]) => text !== filled[id])) {
      own[id] = text;
      const [list, row] = id.split("."); // a list's cell is shown only if the list is long enough
      if (row >= 0) own[list] = Math.max(own[list] ?? 0, Number(row) + 1);
    }
    return own;
  }

  const state = {
    values,
    file: signal(null), // see files.js
    reading: signal(null), // how the service reads that file
    outcome: signal(null), // of the last request: see tool.js
    checked: signal(false), // whether faults are shown, which they are once the form has been sent
    due: signal(false), // whether to send the form as soon as it is shown

    /** With a `prefix`, every other value whose id starts with it is dropped. */
    set(changes, prefix) {
      const others = Object.entries(values.peek()).filter(
        ([id]) => !prefix || !id.startsWith(prefix),
      );
      values.value = { ...Object.fromEntries(others), ...changes };
    },

    fill(filled) {
      const isRepeated = JSON.stringify(filled) === JSON.stringify(values.peek());
      if (isRepeated) return;
      batch(() => {
        replaced.value = { typed: typedByUser(), filled };
        values.value = filled;
      });
    },

    /** Whether `undo` would bring anything back. */
    get canUndo() {
      return Object.values(replaced.value?.typed ?? {}).some((text) => text !== "");
    },

    undo() {
      batch(() => ([values.value, replaced.value] = [typedByUser(), null]));
    },
  };
  return state;
});
