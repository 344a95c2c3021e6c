// A tab's own cells, with what each row is at its side and what each column is above it.

import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { html } from "../core/html.js";
import { count } from "../core/numbers.js";
import { shortened, unitOf } from "../core/words.js";
import { Frame } from "../parts/table.js";
import { editColumn, editRule, say } from "./changes.js";
import { Control, optionsOf, Role, Setting } from "./setting.js";
import { DATE_ORDERS, fieldOf, lineWords, UNREAD } from "./wording.js";

const LONGEST_CELL = 40;
const KINDS = ["title", "header", "record", "blank"]; // any other is a reason to leave a row out

function letters(at) {
  return (at < 26 ? "" : letters(Math.floor(at / 26) - 1)) + String.fromCharCode(65 + (at % 26));
}

/** The `places` of the columns, and the `lines`. Records that run across are turned to run down. */
function arranged({ rows }, across) {
  const width = Math.max(0, ...rows.map(({ cells }) => cells.findLastIndex(Boolean) + 1));
  const lettered = Array.from({ length: width }, (_, at) => letters(at));
  if (across) {
    const line = (name, at) => ({ name, cells: rows.map(({ cells }) => cells[at]) });
    return { places: rows.map(({ number }) => String(number)), lines: lettered.map(line) };
  }
  const line = ({ number, cells }, at) => ({
    name: String(number),
    cells: cells.slice(0, width),
    skipped: number - 1 - (rows[at - 1]?.number ?? 0),
  });
  return { places: lettered, lines: rows.map(line) };
}

export function Grid({ state, grid }) {
  const { layout, questions } = state.reading.value;
  const part = layout.mixes && layout.mixes.tab === grid.tab ? layout.mixes : layout;
  const across = part.records === "across";
  const { places, lines } = arranged(grid, across);
  const [picked, pick] = useState({}); // the `heading` or the `line` whose details are shown
  const columnOf = (heading) => part.columns?.find((column) => column.heading === heading);
  const columns = places.map((place) => columnOf(grid.headings[place]));
  const isAsked = (column) => column && questions.some(({ heading }) => heading === column.heading);
  const classes = columns.map((column) =>
    isAsked(column) ? "asked" : !column?.role || column.role in UNREAD ? "unread" : undefined,
  );
  function row(line) {
    const kind = grid.lines[line.name] ?? "title";
    return html`${
        line.skipped > 0 &&
        html`<tr class="skipped">
          <td colspan=${places.length + 1}>${count(line.skipped, "more row")}</td>
        </tr>`
      }
      <tr class=${KINDS.includes(kind) ? `is-${kind}` : "is-left-out"}>
        <th scope="row">
          <button
            type="button"
            class="link"
            aria-label="${across ? "Column" : "Row"} ${line.name}"
            onClick=${() => pick({ line })}
          >
            ${line.name}
          </button>
          ${line.name in grid.lines && lineWords(kind)}
        </th>
        ${line.cells.map(
          (cell, at) => html`<td class=${classes[at]}>${shortened(cell, LONGEST_CELL)}</td>`,
        )}
      </tr>`;
  }
  const chosen = columnOf(picked.heading);
  return html`${across && html`<p class="hint">The records run across, so the tab is shown turned.</p>`}
    <${Frame} label="The sheet">
      <table class="sheet">
        <thead>
          <tr>
            <td />
            ${columns.map(
              (column, at) =>
                html`<td key=${places[at]} class=${classes[at]}>
                  ${
                    column
                      ? html`<${Head} ...${{ state, column, pick }} place=${places[at]} />`
                      : html`<span class="hint">${places[at]}</span>`
                  }
                </td>`,
            )}
          </tr>
        </thead>
        <tbody>
          ${lines.map(row)}
        </tbody>
      </table>
    <//>
    ${chosen && html`<${ColumnDetails} key=${chosen.heading} state=${state} column=${chosen} />`}
    ${
      picked.line &&
      html`<${LineDetails}
        key=${picked.line.name}
        ...${{ state, across }}
        line=${picked.line}
        kind=${grid.lines[picked.line.name]}
      />`
    }`;
}

function Head({ state, column, place, pick }) {
  const { heading, role, unit = "", age_days: age, specimen, sieve } = column;
  const field = fieldOf(role, state.reading.value);
  const units = [...new Set([...(field?.units ?? []), unit])].filter(Boolean);
  const said = [age && count(age, "day"), specimen && `no. ${specimen}`, sieve].filter(Boolean);
  return html`<${Role} ...${{ state, heading, role }} aria-label="What “${heading}” is" />
    ${
      units.length > 0 &&
      html`<${Control}
        state=${state}
        aria-label="Unit of “${heading}”"
        value=${unit}
        onChange=${(chosen) => editColumn(state, heading, { unit: chosen })}
      >
        ${!unit && html`<option value="">Unit not stated</option>`}
        ${optionsOf(units.map((one) => [one, unitOf({ unit: one })]))}
      <//>`
    }
    <button
      type="button"
      class="link"
      aria-label="More on “${heading}”"
      onClick=${() => pick({ heading })}
    >
      ${place}: ${said.join(", ") || "more"}
    </button>`;
}

/** It takes the focus when it appears, since it lies beyond the whole grid. */
function Details({ label, children }) {
  const node = useRef();
  useLayoutEffect(() => node.current.focus(), []);
  return html`<fieldset class="picked" ref=${node} tabindex="-1">
    <legend>${label}</legend>
    ${children}
  </fieldset>`;
}

const NONE = { "": "Not stated" };
const number = (text) => (text ? Number(text.replace(",", ".")) || text : null);
// Each field of a layout's column: its label, any choices, and how its text is read.
const OF_A_COLUMN = {
  age_days: ["Age, days", null, number],
  unit: ["Unit, such as 1e-9 m/s"],
  specimen: ["Specimen's number"],
  shape: ["Specimen's shape", { ...NONE, cube: "Cube", cylinder: "Cylinder", core: "Core" }],
  statistic: [
    "Each cell is",
    {
      "": "One value",
      mean: "A mean",
      deviation: "A deviation",
      total: "Water, with the slurry's",
    },
  ],
  sieve: ["Sieve, such as No. 40"],
  date_format: ["Dates", { ...NONE, ...DATE_ORDERS }],
  year: ["Year of dates with none", null, number],
  fill_down: [
    "A blank means",
    { "": "Nothing", continued: "As above, within a record", always: "As above, always" },
  ],
  category: ["A factor's values are", { "": "Numbers", true: "Names" }, Boolean],
};

function ColumnDetails({ state, column }) {
  return html`<${Details} label="Column “${column.heading}”">
    <div class="fields">
      ${Object.entries(OF_A_COLUMN).map(
        ([name, [label, options, read = String]]) =>
          html`<${Setting}
            ...${{ state, label, options }}
            value=${column[name] || ""}
            onChange=${(text) => editColumn(state, column.heading, { [name]: read(text) })}
          />`,
      )}
    </div>
  <//>`;
}

/** A layout knows a row by its text and never by its number, so that it fits next week's sheet. */
function LineDetails({ state, line: { name, cells }, kind, across }) {
  const rules = state.reading.value.layout.leave_out ?? [];
  const text = cells.find(Boolean);
  const rule = (words, changed) =>
    html`<button type="button" onClick=${() => editRule(state, changed)}>${words}</button>`;
  const cause = rules.find((one) => one.text === kind);
  const header = { option: "read", value: `range=${across ? `${name}1` : `A${name}`}:` };
  return html`<${Details} label="${across ? "Column" : "Row"} ${name}">
    <div class="actions">
      ${
        kind === "record" && [
          rule(`Leave out all that begin “${shortened(text, LONGEST_CELL)}”`, { text }),
          rule("The table ends here", { text, rows: "onward" }),
        ]
      }
      ${cause && rule("Read it, and others like it", { ...cause, rows: "none" })}
      <button type="button" onClick=${() => say(state, header)}>The header starts here</button>
    </div>
  <//>`;
}
