// Draws a form's sections. `form` holds the typed `values`, `set` to change some of them, and
// the `faults` and `cautions` to show, by field id.

import { useId } from "preact/hooks";
import { useNextDraw } from "../core/draw.js";
import { html } from "../core/html.js";
import { shortLabel, unitOf } from "../core/words.js";
import { Folded } from "../parts/folded.js";
import { listValues, NO_DATE, typed } from "./fields.js";

/** Numbers are not `type=number`: there a browser may drop a decimal comma, and read 1,5 as 15. */
function Input({ field, form, ...attributes }) {
  const value = form.values[field.id] ?? "";
  const shared = {
    name: field.id,
    "aria-required": field.required,
    "aria-invalid": field.id in form.faults || undefined,
    class: field.id in form.cautions ? "cautioned" : undefined,
    onInput: ({ target }) => form.set({ [field.id]: target.value }),
    ...attributes,
  };
  if (field.levels?.length) {
    return html`<select ...${shared} value=${field.levels.includes(value) ? value : ""}>
      <option value="">${field.placeholder ?? (field.required ? "Choose" : "Not stated")}</option>
      ${field.levels
        .filter((level) => level !== field.placeholder)
        .map((level) => html`<option value=${level}>${level}</option>`)}
    </select>`;
  }
  if (field.type === "date") {
    // A date that goes from blank to impossible raises no input event.
    function note({ target }) {
      const text = target.validity.badInput ? NO_DATE : target.value;
      if (text !== value) form.set({ [field.id]: text });
    }
    const handlers = { onInput: note, onKeyUp: note, onBlur: note };
    const shown = value === NO_DATE ? "" : value;
    return html`<input ...${shared} ...${handlers} type="date" max="9999-12-31" value=${shown} />`;
  }
  // A decimal keypad has no "e", which a permeability needs.
  const keypad = !field.levels && !(field.high < 0.01);
  return html`<input
    ...${shared}
    value=${value}
    type="text"
    inputmode=${keypad ? "decimal" : undefined}
    placeholder=${field.placeholder}
    autocomplete="off"
    spellcheck=${false}
  />`;
}

function Message({ field, form, id }) {
  const [fault, caution] = [form.faults[field.id], form.cautions[field.id]];
  const message = fault ?? caution;
  return message && html`<p id=${id} class=${fault ? "fault" : "caution"}>${message}</p>`;
}

export function Named({ variable }) {
  return html`${shortLabel(variable)} <span class="unit">${unitOf(variable)}</span>`;
}

function Field({ field, form }) {
  const id = useId();
  const [, detail] = field.label.split(", ");
  const aside = detail && html`<span class="unit">(${detail})</span>`;
  const caption = html`<${Named} variable=${field} /> ${aside}`;
  return html`<div class="field">
    <label for=${id} title=${field.description}>${caption}</label>
    <${Input} field=${field} form=${form} id=${id} aria-describedby="${id}-message" />
    <${Message} field=${field} form=${form} id="${id}-message" />
  </div>`;
}

function Group({ fields, form }) {
  return html`<div class="fields">
    ${fields.map((field) => html`<${Field} key=${field.id} field=${field} form=${form} />`)}
  </div>`;
}

/** Inputs on one line, named by their column's heading, with their messages beneath. */
function Cells({ fields, form, children }) {
  const id = useId();
  return [
    fields.map(
      (field, at) =>
        html`<${Input}
          field=${field}
          form=${form}
          aria-label=${field.label}
          aria-describedby="${id}-${at}"
        />`,
    ),
    children,
    fields.map((field, at) => html`<${Message} field=${field} form=${form} id="${id}-${at}" />`),
  ];
}

function Matrix({ headings, lines, form }) {
  return html`<div class="matrix" style=${{ "--columns": headings.length }}>
    <span />${headings.map((heading) => html`<span class="heading">${heading}</span>`)}
    ${lines.map(
      ({ variable, fields }) =>
        html`<div class="line" key=${variable.name}>
          <span><${Named} variable=${variable} /></span>
          <${Cells} fields=${fields} form=${form} />
        </div>`,
    )}
  </div>`;
}

function List({ name, noun, rows, form }) {
  const onNextDraw = useNextDraw();
  const records = rows.map((row) =>
    Object.fromEntries(row.map((cell) => [cell.name, form.values[cell.id] ?? ""])),
  );
  const replace = (next) => form.set(listValues(name, next), `${name}.`);
  function remove(at, { target }) {
    target.closest(".list").querySelector(".add").focus();
    replace(records.toSpliced(at, 1));
  }
  function add({ target }) {
    onNextDraw(() => target.parentNode.querySelector(".line:last-of-type input").focus());
    replace([...records, {}]);
  }
  const widths = rows[0]?.map((column) => (column.wide ? "2.4fr" : "1fr")).join(" ");
  return html`<div class="list" style=${{ "--widths": widths }}>
    ${rows[0]?.map((column) => html`<span class="heading"><${Named} variable=${column} /></span>`)}
    ${rows.map(
      (row, at) =>
        html`<div class="line" role="group" aria-label="${noun} ${at + 1}">
          <${Cells} fields=${row} form=${form}>
            <button
              type="button"
              aria-label="Remove this ${noun}"
              onClick=${(event) => remove(at, event)}
            >
              ×
            </button>
          <//>
        </div>`,
    )}
    ${name in form.faults && html`<p class="fault" tabindex="-1">${form.faults[name]}</p>`}
    <button type="button" class="add" onClick=${add}>Add a ${noun}</button>
  </div>`;
}

/** Radio buttons. `options` maps each value to its words. */
export function Choice({ label, options, value, onChange }) {
  const name = useId();
  return html`<div class="choice" role="radiogroup" aria-label=${label}>
    ${Object.entries(options).map(
      ([option, words]) =>
        html`<label>
          <input
            type="radio"
            name=${name}
            checked=${option === value}
            onChange=${() => onChange(option)}
          />
          ${words}
        </label>`,
    )}
  </div>`;
}

/** A section that chooses which other sections the form has. */
function Switch({ name, legend, options, form }) {
  return html`<${Choice}
    label=${legend}
    options=${options}
    value=${form.values[name] ?? Object.keys(options)[0]}
    onChange=${(option) => form.set({ [name]: option })}
  />`;
}

const LAYOUTS = { group: Group, matrix: Matrix, list: List, switch: Switch };

export function Section({ section, form }) {
  const { layout, legend, hint, folded, fields } = section;
  if (fields?.length === 0 && layout !== "list") return null;
  const content = html` ${hint && html`<p class="hint">${hint}</p>`}
    <${LAYOUTS[layout]} ...${section} form=${form} />`;
  if (!folded)
    return html`<fieldset>
      <legend>${legend}</legend>
      ${content}
    </fieldset>`;
  // Nothing that is sent, or that is wrong, is out of sight.
  const faulty = fields.find(({ id }) => id in form.faults);
  const reason = faulty?.id ?? fields.some(({ id }) => typed(form.values, id));
  return html`<${Folded} summary=${legend} reason=${reason}>${content}<//>`;
}
