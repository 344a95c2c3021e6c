// A file's answers as a table, with faulty cells marked and filters for rows that need attention.

import { useMemo, useState } from "preact/hooks";
import { ask, post } from "../core/api.js";
import { declared } from "../core/catalogue.js";
import { html } from "../core/html.js";
import { count } from "../core/numbers.js";
import { described, inPlainWords, rowFault, sentence, shortened } from "../core/words.js";
import { Choice } from "../forms/controls.js";
import { stem } from "../forms/files.js";
import { Downloads } from "./action.js";
import { badge } from "./badges.js";
import { Notes } from "./notes.js";
import { Frame, Paged } from "./table.js";

const PAGE_ROWS = 50;
const LONGEST_CELL = 120;
// The columns by which the service names a sample of an AGS file.
const AGS_TITLES = {
  location: "Borehole",
  depth_m: "Depth, m",
  sample_ref: "Sample",
  sample_type: "Sample type",
  sample_id: "Sample id",
  specimen_ref: "Specimen",
  specimen_depth_m: "Specimen depth, m",
  spt_in_file: "SPT in the file",
};

/**
 * The answer of a batch route to a file of `readFile`. Each of its `rows` has the user's `own`
 * cells, its `faults`, and `get(name)` for a column by its heading.
 */
export async function answerFile(route, { name, body, query, reading }, signal) {
  const table = await ask(route, body, { query: { ...query, format: "json" }, signal });
  const positions = new Map(table.headings.map((heading, at) => [heading, at]));
  const faults = Map.groupBy(table.errors, ({ index }) => index);
  const rows = table.rows.map((cells, at) => ({
    own: cells.slice(0, table.input_columns),
    faults: faults.get(at) ?? [],
    get: (heading) => cells[positions.get(heading)] ?? null,
    has: (heading) => positions.has(heading),
  }));
  return {
    name,
    rows,
    ownHeadings: table.headings.slice(0, table.input_columns),
    fileColumns: reading.columns,
    isAgs: reading.kind === "ags",
    added: table.headings.slice(table.input_columns),
    remarks: table.remarks.map((remark) => inPlainWords(remark, reading)),
    investigation: table.investigation,
    download: (format) => post(route, body, { query: { ...query, format } }),
  };
}

/** How many rows there are, the downloads, and what the service says of the whole file. */
export function Summary({ answer: { name, rows, remarks, download }, noun }) {
  const errors = rows.filter(({ faults }) => faults.length).length;
  return html` <div class="bar">
      <h2>
        ${count(rows.length, noun)} of ${name}
        ${errors > 0 && html`<span class="fault">(${errors.toLocaleString("en")} in error)</span>`}
      </h2>
      <div class="actions"><${Downloads} name="${stem(name)}-answers" request=${download} /></div>
    </div>
    <${Notes} notes=${remarks.map((message) => ({ message }))} />`;
}

/**
 * The input columns headed `lead` name a row. `columns` follow, as for `Table`, and then the other
 * inputs. `filters` maps words to a test of a row, and `remark(row)` goes beneath it.
 */
export function AnswerTable({ answer, columns, filters, remark, lead }) {
  const views = useMemo(() => {
    const tests = {
      "All rows": () => true,
      Errors: ({ faults }) => faults.length,
      "Outside the model": (row) => row.get("domain") === "outside",
      ...filters,
    };
    const found = Object.entries(tests).map(([words, test]) => [words, answer.rows.filter(test)]);
    return Object.fromEntries(found.filter(([, rows]) => rows.length));
  }, [answer]);
  const [view, setView] = useState("All rows");
  const options = Object.fromEntries(
    Object.entries(views).map(([words, rows]) => [
      words,
      `${words} (${rows.length.toLocaleString("en")})`,
    ]),
  );
  const shown = columns.filter(Boolean);
  const own = answer.ownHeadings.map(
    (heading) => html`<th scope="col" class="own">${short(titleOf(heading, answer))}</th>`,
  );
  const leading = [...new Set(lead)].map((heading) => answer.ownHeadings.indexOf(heading));
  const arrange = (inputs, answers) => [
    ...leading.map((at) => inputs[at]),
    answers,
    ...inputs.filter((_, at) => !leading.includes(at)),
  ];
  const headings = shown.map(
    ({ heading, number }) => html`<th scope="col" class=${number && "number"}>${heading}</th>`,
  );
  const draw = (page) =>
    html`<${Frame} label="Answers"
      ><table class="answers">
        <thead>
          <tr>
            ${arrange(own, headings)}
          </tr>
        </thead>
        ${page.map((row) => html`<${Row} ...${{ row, answer, arrange, remark }} columns=${shown} />`)}
      </table><//
    >`;
  return html` ${
      Object.keys(views).length > 1 &&
      html`<${Choice} label="Show" options=${options} value=${view} onChange=${setView} />`
    }
    <${Paged} key=${view} items=${views[view] ?? []} size=${PAGE_ROWS} noun="Rows" draw=${draw} />`;
}

/** Whether the service made this input column, from the form or from the file's layout. */
function isSupplied(heading, { fileColumns }) {
  return !fileColumns.some((column) => column.heading === heading);
}

/** The user's own heading, or else words for one that the service made. */
function titleOf(heading, answer) {
  if (!answer.isAgs && !isSupplied(heading, answer)) return heading;
  const variable = declared(heading);
  return AGS_TITLES[heading] ?? (variable ? described(variable) : heading);
}

function Row({ row, answer, columns, arrange, remark }) {
  const { faults } = row;
  const own = row.own.map((cell, at) => {
    const faulty = faults.some(({ heading }) => heading === answer.ownHeadings[at]);
    return html`<td class=${faulty ? "faulty" : undefined}>${short(cell)}</td>`;
  });
  const answers = faults.length
    ? html`<td colspan=${columns.length}>${badge("error")}</td>`
    : columns.map(({ number, cell }) => html`<td class=${number && "number"}>${cell(row)}</td>`);
  const said = faults.length ? faults.map(rowFault).join(" ") : remark(row);
  return html`<tbody class=${faults.length ? "in-error" : undefined}>
    <tr>
      ${arrange(own, answers)}
    </tr>
    ${
      said &&
      html`<tr class="remark">
        <td colspan=${own.length + columns.length}><p>${said}</p></td>
      </tr>`
    }
  </tbody>`;
}

export function ownNotes(row) {
  return row.get("notes") && sentence(row.get("notes"));
}

function short(cell) {
  return shortened(String(cell ?? ""), LONGEST_CELL);
}
