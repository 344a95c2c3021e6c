// Chooses a file and one of its tabs, or offers a blank sheet. A dropped file is taken in main.js.

import { useId } from "preact/hooks";
import { send } from "../core/api.js";
import { html } from "../core/html.js";
import { take } from "../forms/files.js";
import { say } from "../layout/changes.js";
import { Downloads } from "./action.js";

/** `template` is the kind of blank sheet to offer. */
export function FilePicker({ state, label, template }) {
  function choose({ target }) {
    take(state, target.files);
    target.value = ""; // so that choosing the same file again, once corrected, is a change
  }
  const blank = (format) => send(`templates/${template}`, { query: { format } });
  return html` <label class="picker">
      <input type="file" onChange=${choose} />
      <strong>${label}</strong>
      <span>Drop it on this page, or press to choose</span>
      <span class="chosen">${state.file.value?.source.name}</span>
    </label>
    <${Tabs} state=${state} />
    <div class="actions links hint template">
      No sheet yet?
      <${Downloads} name=${template} request=${blank} formats=${["xlsx"]} what="Get a blank" />
    </div>`;
}

function Tabs({ state }) {
  const id = useId();
  const tabs = state.reading.value?.tabs ?? [];
  const read = tabs.filter((tab) => tab.read).map(({ name }) => name);
  const sheet = state.file.value?.said.find(({ option }) => option === "sheet")?.value ?? "";
  return (
    tabs.length > 1 &&
    html`<div class="field">
      <label for=${id}>Tab of the workbook</label>
      <select
        id=${id}
        value=${sheet}
        onChange=${({ target }) => say(state, { option: "sheet", value: target.value })}
      >
        <option value="">
          ${sheet ? "Whichever hold the table" : read.join(", ") || "Choose"}
        </option>
        ${tabs.map(({ name }) => html`<option value=${name}>${name}</option>`)}
      </select>
    </div>`
  );
}
