// What a layout says of the sheet as a whole: values for every row, rows left out, and its form.

import { useState } from "preact/hooks";
import { html } from "../core/html.js";
import { unitOf } from "../core/words.js";
import { edit, editLayout, editRule, say } from "./changes.js";
import { ownPart } from "./kept.js";
import { Control, fieldOptions, optionsOf, Setting } from "./setting.js";
import { fieldOf, MARKS, roleWords } from "./wording.js";

const SOURCES = {
  value: "This value",
  title: "What follows this label in the title",
  tab: "Each tab's name",
};
const ROWS = { these: "Left out", onward: "End the table", none: "Read" };
const AS_FOUND = { "": "As found" };

/** A line of controls that adds something. `add` gets their values by name. */
function Adder({ label, add, children }) {
  function submit(event) {
    event.preventDefault();
    add(Object.fromEntries(new FormData(event.target)));
    event.target.reset();
  }
  return html`<form class="entry" aria-label=${label} onSubmit=${submit}>
    ${children}<button>Add</button>
  </form>`;
}

function remover(label, remove) {
  return html`<button type="button" aria-label="Remove ${label}" onClick=${remove}>×</button>`;
}

function fixedAnswer({ role, unit, source = "value", value }) {
  const target = unit ? `${role} (${unit})` : role;
  if (source === "value") return { option: "set", value: `${target}=${value}` };
  return {
    option: "read",
    value: source === "tab" ? `tab_name=${target}` : `title=${value}=${target}`,
  };
}

export function fixedWords(fixed, reading) {
  const { role, source, heading, value } = fixed;
  const isBare = /\d$/.test(value); // a value from the title may bring its own unit
  const unit = isBare ? unitOf({ unit: fixed.unit || fieldOf(role, reading)?.unit }) : "";
  const origin = { title: `from “${heading}” in the title`, tab: "from each tab's name" }[source];
  return `${roleWords(role, reading)} ${origin ?? `${value} ${unit}`.trim()}`;
}

export function FixedValues({ state }) {
  const reading = state.reading.value;
  const [{ role, source }, choose] = useState({});
  const units = fieldOf(role, reading)?.units ?? [];
  function entry(fixed) {
    const name = roleWords(fixed.role, reading);
    const unit = unitOf({ unit: fixed.unit || fieldOf(fixed.role, reading)?.unit });
    const remove = () =>
      edit(state, (all) => ({
        ...all,
        fixed: all.fixed?.filter((one) => one.role !== fixed.role),
      }));
    const typed = html`<span>${name} <span class="unit">${unit}</span></span>
      <${Control}
        state=${state}
        aria-label="${name} of every row"
        value=${fixed.value}
        onChange=${(value) => (value ? say(state, fixedAnswer({ ...fixed, value })) : remove())}
      />`;
    return html`<div class="entry" key=${fixed.role}>
      ${fixed.source ? html`<span>${fixedWords(fixed, reading)}</span>` : typed}
      ${remover(name, remove)}
      ${fixed.title_cell && html`<p class="hint">Asked again unless the title says “${fixed.title_cell}”.</p>`}
    </div>`;
  }
  function add(fixed) {
    choose({});
    say(state, fixedAnswer(fixed));
  }
  return html`<h3>Values for every row</h3>
    ${ownPart(reading.layout, reading).fixed?.map(entry)}
    <${Adder} label="Add a value for every row" add=${add}>
      <select
        name="role"
        required
        aria-label="Field"
        onChange=${({ target }) => choose({ source, role: target.value })}
      >
        <option value="">Choose a field…</option>
        ${fieldOptions(reading)}
      </select>
      ${
        role &&
        html`<select
            name="source"
            aria-label="Taken from"
            onChange=${({ target }) => choose({ role, source: target.value })}
          >
            ${optionsOf(SOURCES)}
          </select>
          ${source !== "tab" && html`<input name="value" required aria-label="Value" autocomplete="off" />`}
          ${
            units.filter(Boolean).length > 1 &&
            html`<select name="unit" aria-label="Its unit">
              ${optionsOf(units.map((unit) => [unit, unitOf({ unit })]))}
            </select>`
          }`
      }
    <//>`;
}

export function Rules({ state }) {
  const { columns = [], leave_out: rules = [], terms = {} } = state.reading.value.layout;
  const setTerms = (pairs) => editLayout(state, { terms: Object.fromEntries(pairs) });
  const pairs = Object.entries(terms);
  return html`<h3>Rows that are no records</h3>
    ${rules.map(
      (rule) =>
        html`<div class="entry" key=${rule.text}>
          <span
            >“${rule.text}” ${rule.heading ? `under “${rule.heading}”` : "in the first cell"}</span
          >
          <${Control}
            state=${state}
            aria-label="Rows with “${rule.text}”"
            value=${rule.rows ?? "these"}
            onChange=${(rows) => editRule(state, { ...rule, rows })}
            >${optionsOf(ROWS)}<//
          >
        </div>`,
    )}
    <${Adder} label="Leave out rows" add=${(rule) => editRule(state, rule)}>
      <input name="text" required aria-label="Text of the cell" placeholder="Such as Average*" />
      <select name="heading" aria-label="Where">
        <option value="">In the first cell</option>
        ${optionsOf(columns.map(({ heading }) => [heading, `Under “${heading}”`]))}
      </select>
    <//>
    <h3>Words that stand for others</h3>
    ${pairs.map(
      ([text, term], at) =>
        html`<div class="entry" key=${text}>
          <span>“${text}” is read as ${term ? `“${term}”` : "a blank"}</span>
          ${remover(`“${text}”`, () => setTerms(pairs.toSpliced(at, 1)))}
        </div>`,
    )}
    <${Adder} label="Add a word" add=${({ text, term }) => setTerms([...pairs, [text, term]])}>
      <input name="text" required aria-label="The sheet says" placeholder="The sheet says" />
      <input name="term" aria-label="It is read as" placeholder="It is read as" />
    <//>`;
}

const same = (...values) => values.map((value) => [value, value]);
// Each key of the option `read`: its label, any choices, and its value where a layout has none.
const OF_ANY_SHEET = {
  range: ["Cells, such as A5:N"],
  header_rows: ["Rows of the header", same("0", "1", "2", "3", "4", "5"), 1],
  records: ["Each record is", { down: "A row", across: "A column" }, "down"],
  decimal_mark: ["Decimal mark", { ...AS_FOUND, ...MARKS }],
  notes: ["A row that is one sentence", { true: "Is left out", false: "Is read" }, true],
};
const OF_TEXT = {
  encoding: ["Encoding, such as cp1252"],
  separator: [
    "Between cells",
    { ",": "Comma", ";": "Semicolon", "\t": "Tab", "|": "Bar", " ": "Space" },
  ],
  quoted: ['A " in the text', { true: "Encloses a cell", false: "Is only text" }, true],
};
const OF_SIEVES = {
  readings: [
    "Readings at the sieves",
    [
      ...Object.entries(AS_FOUND),
      ...["passing", "retained", "cumulative retained"].flatMap((kind) =>
        same(`${kind} %`, `${kind} g`),
      ),
    ],
  ],
  sieve_unit: [
    "Sizes of the sieves",
    [...Object.entries(AS_FOUND), ...same("mm", "um", "cm", "in", "ASTM No.", "BS No.", "phi")],
  ],
};

export function Form({ state }) {
  const { layout, tabs } = state.reading.value;
  const settings = {
    ...OF_ANY_SHEET,
    ...(layout.separator && OF_TEXT),
    ...(layout.task === "groutability" && OF_SIEVES),
  };
  const set = (key, text) =>
    say(state, { option: "read", value: `${key}=${text === " " ? "space" : text}` });
  const skipped = layout.skip_tabs ?? [];
  const skip = (name, on) =>
    editLayout(state, {
      skip_tabs: on ? [...skipped, name] : skipped.filter((one) => one !== name),
    });
  return html`<div class="fields">
      ${Object.entries(settings).map(
        ([key, [label, options, usual]]) =>
          html`<${Setting}
            ...${{ key, state, label, options }}
            value=${layout[key] ?? usual}
            onChange=${(text) => set(key, text)}
          />`,
      )}
    </div>
    ${
      tabs.length > 1 &&
      html`<h3>Tabs that are never read</h3>
        <div class="choice">
          ${tabs.map(
            ({ name }) =>
              html`<label>
                <input
                  type="checkbox"
                  checked=${skipped.includes(name)}
                  onChange=${({ target }) => skip(name, target.checked)}
                />
                ${name}
              </label>`,
          )}
        </div>`
    }`;
}
