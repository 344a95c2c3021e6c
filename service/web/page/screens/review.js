// Acceptance of production: a register and the specification's rule in, a verdict and a report out.

import { ask, assignments, post } from "../core/api.js";
import { variablesOf } from "../core/catalogue.js";
import { html } from "../core/html.js";
import { figure } from "../core/numbers.js";
import { sentence, shortLabel } from "../core/words.js";
import { specAge, specColumns, specSection, STRENGTH } from "../forms/concrete.js";
import { Named } from "../forms/controls.js";
import { field, group, typed } from "../forms/fields.js";
import { readFile, stem } from "../forms/files.js";
import { ruleFields } from "../forms/rules.js";
import { Action, Downloads } from "../parts/action.js";
import { badge } from "../parts/badges.js";
import { showReport } from "../parts/dialogs.js";
import { Notes } from "../parts/notes.js";
import { Paged, Table } from "../parts/table.js";

const ROUTE = "compressive-strength/review";
const PAGE_FINDINGS = 10;

export const review = {
  name: "review",
  task: "strength",
  action: "Review",
  prompt:
    "Give the specification, then drop the register of test results, with a row for each " +
    "specimen or set.",
  file: { label: "The register of results", template: "register" },
  sections(card, values) {
    // Acceptance needs no model, so every property is offered.
    const properties = variablesOf("strength", { role: "result" });
    const hasLimit = ({ name }) =>
      ["min", "max"].some((end) => typed(values, `spec.limits.${name}.${end}`));
    const hasRule = ({ name }) =>
      Object.keys(values).some((id) => id.startsWith(`rule.${name}.`) && typed(values, id));
    const ruled = properties.filter(
      (property) => property.name === STRENGTH || hasLimit(property) || hasRule(property),
    );
    const text = (name, label, more) => field({ name, label, levels: [], ...more });
    return [
      specSection("Specification", properties, {
        hint: "A limit given here replaces the sheet's own.",
      }),
      group("Age", [specAge("spec_age_days", { label: "Age of the limits", placeholder: "28" })]),
      group("The report", [
        text("cast_from", "Cast from", { type: "date" }),
        text("cast_to", "Cast up to", { type: "date" }),
        text("title", "Title", { placeholder: "optional" }),
      ]),
      ...ruled.map((property) =>
        group(`Acceptance rule for ${shortLabel(property).toLowerCase()}`, ruleFields(property), {
          folded: true,
          hint: "Give the clauses that your specification has, and leave the others blank.",
        }),
      ),
    ];
  },
  async ask({ request, card, state, signal }) {
    const { spec, rule = {}, ...period } = request;
    const reading = { set: assignments(specColumns(request)), model: card.id };
    const file = await readFile(state, {
      task: "strength",
      purpose: "review",
      query: reading,
      signal,
    });
    const clauses = Object.entries(rule).flatMap(([name, own]) =>
      assignments(own).map((clause) => `${name}.${clause}`),
    );
    const query = { ...file.query, ...period, rule: clauses, name: file.name };
    return {
      ...(await ask(ROUTE, file.body, { query, signal })),
      name: `${stem(file.name)}-acceptance`,
      as: (format) => post(ROUTE, file.body, { query: { ...query, format } }),
    };
  },
  Answer,
};

function Answer({ answer, card }) {
  const { verdict, period, acceptance, name } = answer;
  const open = async () => showReport("Acceptance report", `${name}.html`, await answer.as("html"));
  const each = (part) => acceptance.flatMap((property) => property[part]);
  // A row with several specimens gives several results, each with the row's error.
  const errors = [...new Set(answer.results.map(({ error }) => error).filter(Boolean))];
  return html` <div class="headline">
      <p class="estimate">${badge(verdict.outcome)}</p>
      <div class="actions">
        <${Action} primary run=${open}>Open the report<//>
        <${Downloads} name=${name} request=${answer.as} formats=${["xlsx"]} />
      </div>
      <p>${verdict.message}</p>
      ${period && html`<p>Cast from ${period.first} to ${period.last}.</p>`}
    </div>
    <${Notes} notes=${verdict.reasons.map((message) => ({ message }))} label="Reasons" />
    ${acceptance.length > 0 && html`<${Acceptance} rows=${acceptance} />`}
    <${Findings} heading="What failed" findings=${each("failures").filter((f) => f.decisive)} />
    <${Findings}
      heading="Beyond a limit, but not decisive"
      findings=${each("failures").filter((f) => !f.decisive)}
    />
    <${Findings}
      heading="Rows that could not be read"
      findings=${errors.map((message) => ({ message }))}
    />
    <${Findings} heading="Heading for failure" findings=${answer.early_warnings} />
    <${Findings} heading="Still open" findings=${each("open_points")} />
    <${Findings} heading="Drift" findings=${answer.drift} />
    <${Findings} heading="Outliers" findings=${answer.outliers} />
    <h2>Notes</h2>
    <${Notes} notes=${answer.notes} card=${card} />`;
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

function Findings({ heading, findings }) {
  const item = ({ message }) => html`<li>${sentence(message)}</li>`;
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
