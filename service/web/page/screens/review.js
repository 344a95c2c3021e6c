// Acceptance of production: a register in; a verdict, the wall and a report out.

import { ask, post } from "../core/api.js";
import { html } from "../core/html.js";
import { figure } from "../core/numbers.js";
import { inPlainWords, sentence } from "../core/words.js";
import { Named } from "../forms/controls.js";
import { field, group } from "../forms/fields.js";
import { readFile, stem } from "../forms/files.js";
import { Action, Downloads } from "../parts/action.js";
import { badge } from "../parts/badges.js";
import { showReport } from "../parts/dialogs.js";
import { Doubts, Notes } from "../parts/notes.js";
import { Paged, Table } from "../parts/table.js";
import { Forecasts, Wall } from "../parts/wall.js";

const ROUTE = "compressive-strength/review";
const PAGE_FINDINGS = 10;

const text = (name, label, more) => field({ name, label, levels: [], ...more });
const date = (name, label) => text(name, label, { type: "date" });

export const review = {
  name: "review",
  task: "strength",
  action: "Review",
  prompt:
    "Drop the register of test results, with a row for each specimen or set. The verdict rests " +
    "on those results alone, so you need not train a model first.",
  file: { label: "The register of results", template: "register" },
  withoutSpecification: "Without one, only limits in the register itself are judged.",
  sections: () => [
    group(
      "This report",
      [
        date("cast_from", "Cast from"),
        date("cast_to", "Cast up to"),
        date("as_of", "Day of the review"),
        text("report_number", "Report number"),
      ],
      {
        hint: "All optional. Without a day, what is overdue is judged as of the latest test.",
      },
    ),
  ],
  async ask({ request, spec, card, state, signal }) {
    const options = { task: "strength", purpose: "review", query: { model: card.id }, signal };
    const file = await readFile(state, options);
    const query = { ...file.query, ...request, spec, name: file.name };
    const answer = await ask(ROUTE, file.body, { query, signal });
    const plain = (note) =>
      note.code === "how_read"
        ? { ...note, message: inPlainWords(note.message, file.reading) }
        : note;
    return {
      ...answer,
      notes: answer.notes.map(plain),
      name: `${stem(file.name)}-acceptance`,
      as: (format) => post(ROUTE, file.body, { query: { ...query, format } }),
    };
  },
  Answer,
};

function Answer({ answer, card }) {
  const { verdict, period, acceptance, name, as_of: asOf } = answer;
  const open = async () => showReport("Acceptance report", `${name}.html`, await answer.as("html"));
  const each = (part) =>
    acceptance.flatMap((property) =>
      property[part].map((one) => ({ ...one, label: property.label })),
    );
  const [failures, points] = [each("failures"), each("open_points")];
  const allowed = failures.filter(({ decisive }) => !decisive);
  // A strength that is merely not due yet is listed with its forecast.
  const forecast = new Set(answer.by_batch.filter((one) => one.forecast).map(({ name }) => name));
  const isAwaited = ({ code, label, name }) =>
    code === "not_yet_due" && label === acceptance[0].label && forecast.has(name);
  const others = [
    ...verdict.open_points.filter(({ code }) => code !== "row_in_error"),
    ...points.filter((one) => one.code !== "overdue" && !isAwaited(one)),
  ];
  const drift = (kind) => answer.drift.filter((one) => one.kind === kind);
  // A row with several specimens gives several results, each with the row's error.
  const errors = [...new Set(answer.results.map(({ error }) => error).filter(Boolean))];
  return html` <div class="headline">
      <p class="estimate">${badge(verdict.outcome)}</p>
      <div class="actions">
        <${Action} primary run=${open}>Open the report<//>
        <${Downloads} name=${name} request=${answer.as} formats=${["xlsx"]} />
      </div>
      <p>
        ${verdict.message}
        ${
          verdict.outcome === "accepted" &&
          allowed.length > 0 &&
          "Some results are beyond a limit, but no further and no more often than the rule allows."
        }
      </p>
      <p>
        ${period && `Cast from ${period.first} to ${period.last}.`}
        ${asOf && `Results as of ${asOf}.`}
      </p>
    </div>
    <${Doubts} notes=${answer.notes} />
    <${Notes} notes=${verdict.reasons.map((message) => ({ message }))} label="Reasons" />
    ${acceptance.length > 0 && html`<${Acceptance} rows=${acceptance} />`}
    ${verdict.outcome !== "no_spec" && html`<${Wall} answer=${answer} findings=${[...failures, ...points]} />`}
    <${Findings} heading="What failed" findings=${failures.filter(({ decisive }) => decisive)} />
    <${Findings} heading="Beyond a limit, but not decisive" findings=${allowed} />
    <${Findings}
      heading="Rows that could not be read"
      findings=${errors.map((message) => ({ message }))}
    />
    <${Findings} heading="Overdue" findings=${points.filter(({ code }) => code === "overdue")} />
    <${Forecasts} answer=${answer} />
    <${Findings} heading="Still open" findings=${others} />
    <${Findings} heading="Void specimens" findings=${answer.void} />
    <${Findings} heading="Drift" findings=${drift("change")} />
    <${Findings} heading="Outliers" findings=${answer.outliers} />
    <${Findings} heading="Against the model, which takes no part in the verdict" findings=${drift("off_model")} />
    <${Notes} notes=${answer.notes} card=${card} heading="Notes" />`;
}

function Acceptance({ rows }) {
  const columns = [
    { heading: "Property", cell: (row) => html`<${Named} variable=${row} />` },
    { heading: "Verdict", cell: ({ outcome }) => badge(outcome) },
    {
      heading: "Sets within",
      number: true,
      cell: ({ sets }) => (sets.tested ? `${sets.within} of ${sets.tested}` : "–"),
    },
    { heading: "Mean", number: true, cell: ({ mean }) => figure(mean) },
    { heading: "Standard deviation", number: true, cell: ({ sd }) => figure(sd) },
    {
      heading: "Coeff. of variation",
      number: true,
      cell: ({ cov_pct: cov }) => (cov == null ? "–" : `${cov.toFixed(1)}%`),
    },
  ];
  return html`<${Table} stacked label="Acceptance" columns=${columns} rows=${rows} />`;
}

/** A finding has a `message`, and may have its property's `label`. */
function Findings({ heading, findings }) {
  const item = ({ label, message }) =>
    html`<li>${label && html`<strong>${label}.</strong>`} ${sentence(message)}</li>`;
  const draw = (page) =>
    html`<ul class="findings">
      ${page.map(item)}
    </ul>`;
  return (
    findings.length > 0 &&
    html`<section aria-label=${heading}>
      <h2>${heading}</h2>
      <${Paged} items=${findings} size=${PAGE_FINDINGS} noun="Findings" draw=${draw} />
    </section>`
  );
}
