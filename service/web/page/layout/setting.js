// The controls of a layout. Each change is sent at once, and shown until the service has read it.

import { useId, useState } from "preact/hooks";
import { html } from "../core/html.js";
import { shortLabel } from "../core/words.js";
import { say } from "./changes.js";
import { roleWords, UNREAD } from "./wording.js";

const FACTOR = "(factor)"; // stands for a role, where a column is to be a site's own factor
const GROUPS = {
  result: "Test results",
  label: "Names and dates",
  ingredient: "Ingredients",
  input: "Ages, sizes and amounts",
  factor: "Conditions",
  limit: "Limits",
};

export function optionsOf(options) {
  const pairs = Array.isArray(options) ? options : Object.entries(options);
  return pairs.map(([value, words]) => html`<option value=${value}>${words}</option>`);
}

/** Every field that a column or a fixed value can be, by kind. */
export function fieldOptions({ fields }) {
  const groups = Map.groupBy(fields, ({ role }) => GROUPS[role] ?? "Others");
  return [...Object.values(GROUPS), "Others"]
    .filter((label) => groups.has(label))
    .map((label) => {
      const options = groups.get(label).map((field) => [field.name, shortLabel(field)]);
      return html`<optgroup label=${label}>${optionsOf(options)}</optgroup>`;
    });
}

/** A list to choose from if it has `children`, and otherwise a line of text. */
export function Control({ state, value = "", onChange, children, ...attributes }) {
  const reading = state.reading.value;
  const [draft, setDraft] = useState(null);
  const isDraft = draft && (!draft.sentAfter || draft.sentAfter === reading);
  const shared = {
    value: isDraft ? draft.text : String(value ?? ""),
    onChange({ target }) {
      setDraft({ text: target.value, sentAfter: reading });
      onChange(children ? target.value : target.value.trim());
    },
    ...attributes,
  };
  if (children)
    return html`<select ...${shared}>
      ${children}
    </select>`;
  const onInput = ({ target }) => setDraft({ text: target.value });
  return html`<input ...${shared} onInput=${onInput} autocomplete="off" />`;
}

export function Setting({ label, options, ...props }) {
  const id = useId();
  return html`<div class="field">
    <label for=${id}>${label}</label>
    <${Control} id=${id} ...${props} children=${options && optionsOf(options)} />
  </div>`;
}

/** What a column is. Only training on concrete can name a site's own factor. */
export function Role({ state, heading, role = "", blank = "Choose", ...attributes }) {
  const reading = state.reading.value;
  const isFactor = state.file.value.said.some((a) => a.option === "factor" && a.value === heading);
  const isListed = !role || role in UNREAD || reading.fields.some(({ name }) => name === role);
  const options = [
    !role && ["", blank],
    !isListed && !isFactor && [role, roleWords(role, reading)],
    ...Object.entries(UNREAD).filter(([unread]) => unread !== "stated" || role === unread),
    reading.purpose === "train" &&
      reading.layout.task === "strength" && [FACTOR, "A factor to learn from"],
  ];
  const choose = (chosen) =>
    chosen === FACTOR
      ? say(state, { option: "factor", value: heading })
      : chosen && say(state, { option: "column", value: `${heading}=${chosen}` });
  return html`<${Control}
    ...${{ state, ...attributes }}
    value=${role && isFactor ? FACTOR : role}
    onChange=${choose}
    >${optionsOf(options.filter(Boolean))}${fieldOptions(reading)}<//
  >`;
}
