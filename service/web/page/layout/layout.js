// How a screen's file is read, confirmed on the sheet itself: the open questions, the cells, the
// values for every row, and the first records. Every screen with a file uses it.

import { useRef, useState } from "preact/hooks";
import { html } from "../core/html.js";
import { count, plain } from "../core/numbers.js";
import { inExample } from "../core/session.js";
import { described, sentence } from "../core/words.js";
import { Choice } from "../forms/controls.js";
import { stem, take } from "../forms/files.js";
import { Action, DownloadDocument, LoadDocument } from "../parts/action.js";
import { Folded } from "../parts/folded.js";
import { Table } from "../parts/table.js";
import { replaceLayout, undo } from "./changes.js";
import { Grid } from "./grid.js";
import { forgetLayout, isKeptHere, layoutToKeep, ownPart, saveLayout } from "./kept.js";
import { Questions } from "./questions.js";
import { forgetAnswers } from "./unsaved.js";
import { FixedValues, fixedWords, Form, Rules } from "./whole-sheet.js";
import { fieldOf } from "./wording.js";

const RECORDS_SHOWN = 5;
const POINTS = { breaks: "Breaks (days, MPa)", sieve_curve: "Sieves (mm, % passing)" };

/**
 * For the file in a form's `state`, once `readFile` has read it. The sheet unfolds if it is to be
 * `open`, or has a question. `inForm` is as for `Questions`, and `onDone` leads to any answer.
 */
export function SheetLayout({ state, open, inForm, onDone }) {
  const [reading, file] = [state.reading.value, state.file.value];
  const top = useRef();
  // An answer takes its question away, and the focus would go with it.
  const holdFocus = ({ type, target }) =>
    target.closest(".questions") &&
    target.matches({ click: "[type=button]", change: "select", submit: "form" }[type]) &&
    top.current.focus({ preventScroll: true });
  const handlers = { onClick: holdFocus, onChange: holdFocus, onSubmit: holdFocus };
  if (!reading?.layout && !reading?.questions.length) return null;
  return html`<div class="layout" ref=${top} tabindex="-1" ...${handlers}>
    <${Questions} ...${{ state, inForm }} />
    ${file?.before && html`<${Changed} ...${{ state, onDone }} />`}
    ${reading.layout && html`<${Sheet} state=${state} open=${open} />`}
  </div>`;
}

/** Where this very layout is saved, in words, if it is. */
function homeOf(state) {
  const [reading, { stored }] = [state.reading.value, state.file.value];
  if (!reading.layout) return null;
  if (isKeptHere(reading)) return "kept in this browser";
  return (reading.layout_is_saved || stored === reading.layout_sha256) && "saved for the site";
}

function Save({ state, primary }) {
  const [reading, file] = [state.reading.value, state.file.value];
  async function run() {
    const stored = (await saveLayout(reading, file)) && reading.layout_sha256;
    forgetAnswers(reading, file);
    state.file.value = { ...state.file.peek(), stored };
  }
  const waiting = reading.version !== file.version || Boolean(homeOf(state));
  return (
    reading.ok &&
    reading.layout &&
    !reading.questions.length &&
    !inExample.value &&
    html`<${Action} ...${{ run, primary, waiting }}>Save this layout<//>`
  );
}

function Changed({ state, onDone }) {
  const { ok, questions } = state.reading.value;
  const home = homeOf(state);
  const { recalled, before } = state.file.value;
  const undoing = recalled && !before.recalled ? "Forget those answers" : "Undo the last change";
  return html`<div class="changed actions">
    ${recalled && !home && html`<p>Your earlier answers for these headings were used again.</p>`}
    ${
      ok &&
      !questions.length &&
      html`<p role="status">
        ${
          home
            ? `The layout is ${home}, for every sheet with these headings.`
            : "Save your answers, and the next sheet like this one needs none."
        }
      </p>`
    }
    <${Save} state=${state} primary />
    ${onDone && html`<button type="button" onClick=${onDone}>Go to the answer</button>`}
    <button type="button" class="link" onClick=${() => undo(state)}>${undoing}</button>
  </div>`;
}

function summaryOf(state) {
  const reading = state.reading.value;
  const { record = 0, blank: _, ...others } = reading.counts;
  const leftOut = Object.values(others).reduce((sum, rows) => sum + rows, 0);
  const unused = reading.columns.filter(({ status }) => status === "unused").length;
  const home = homeOf(state);
  const said = [
    count(record, "record"),
    leftOut > 0 && `${leftOut} left out`,
    unused > 0 && `${count(unused, "column")} not used`,
    ...(ownPart(reading.layout, reading).fixed ?? []).map((one) => fixedWords(one, reading)),
    home && `layout ${home}`,
  ];
  return html`How the sheet was read <span class="hint">${said.filter(Boolean).join(" · ")}</span>`;
}

function Sheet({ state, open }) {
  const [reading, file] = [state.reading.value, state.file.value];
  const { grids, questions } = reading;
  const [tab, setTab] = useState();
  const grid = grids.find((one) => one.tab === tab) ?? grids[0];
  const tabs = Object.fromEntries(grids.map((one) => [one.tab, one.tab]));
  function forget() {
    forgetLayout(reading.layout_name);
    forgetAnswers(reading, file);
    take(state, [file.source]);
  }
  return html`<${Folded} summary=${summaryOf(state)} reason=${open || questions.length > 0}>
    ${grids.length > 1 && html`<${Choice} label="Tab to show" options=${tabs} value=${grid.tab} onChange=${setTab} />`}
    ${grid && html`<${Grid} key=${grid.tab} state=${state} grid=${grid} />`}
    <${FixedValues} state=${state} />
    <${Records} reading=${reading} />
    <details>
      <summary>The header, the rows left out and the form of the file</summary>
      <${Form} state=${state} /><${Rules} state=${state} />
    </details>
    <div class="actions keep">
      ${!file.before && html`<${Save} state=${state} />`}
      ${
        !questions.length &&
        html`<${DownloadDocument}
          name="${stem(file.source.name)}-layout"
          document=${layoutToKeep(reading)}
        >
          Download the layout
        <//>`
      }
      <${LoadDocument} take=${(layout) => replaceLayout(state, layout)}>Load a layout<//>
      ${isKeptHere(reading) && html`<${Action} run=${forget}>Remove it from this browser<//>`}
    </div>
  <//>`;
}

function valueWords(value) {
  if (Array.isArray(value)) return value.map((point) => point.map(plain).join(", ")).join("; ");
  return typeof value === "number" ? plain(value) : (value ?? "");
}

function Records({ reading }) {
  const rows = reading.records.slice(0, RECORDS_SHOWN);
  if (!rows.length) return null;
  const names = new Set(rows.flatMap(({ fields }) => Object.keys(fields)));
  const columns = [...names].map((name) => ({
    heading: POINTS[name] ?? described(fieldOf(name, reading) ?? { label: name }),
    cell: ({ fields }) => valueWords(fields[name]),
  }));
  const place = { heading: "From", cell: ({ place }) => sentence(place).slice(0, -1) };
  return html`<h3>The first records, as they are read</h3>
    <div class="records">
      <${Table} label="The first records" columns=${[place, ...columns]} rows=${rows} />
    </div>`;
}
