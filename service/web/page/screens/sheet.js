// A sheet of mixes in; a table of forecasts and a download out.

import { assignments, Refusal } from "../core/api.js";
import { declared, variablesOf } from "../core/catalogue.js";
import { html } from "../core/html.js";
import { figure, span } from "../core/numbers.js";
import { shortLabel } from "../core/words.js";
import { propertiesOf, STRENGTH } from "../forms/concrete.js";
import { Named } from "../forms/controls.js";
import { field, group } from "../forms/fields.js";
import { readFile } from "../forms/files.js";
import { answerFile, AnswerTable, ownNotes, Summary } from "../parts/answer-table.js";
import { badge, domainTag } from "../parts/badges.js";
import { Notes } from "../parts/notes.js";

const AGE = "age_days";
const NAMING = ["location", "reference", AGE]; // a verdict is read beside these

export const sheet = {
  name: "sheet",
  task: "strength",
  action: "Predict",
  prompt:
    "Drop a sheet with a row for each mix, under headings such as “Cement (kg/m3)” and “Age " +
    "(days)”.",
  file: { label: "A CSV file or a workbook", template: "mixes" },
  withoutSpecification: "Without one, only limits in the sheet itself are judged.",
  sections: () => [
    group("Age for every row", [field(declared(AGE), { required: false })], {
      hint: "Optional. An age given here replaces the sheet's own.",
    }),
  ],
  async ask({ request, spec, card, state, signal }) {
    const query = { set: assignments(request), spec, model: card.id };
    const options = { task: "strength", purpose: "predict", elsewhere: "boreholes", query, signal };
    const file = await readFile(state, options).catch(markMissingAge);
    return answerFile("compressive-strength/batch", file, signal);
  },
  Answer,
};

function markMissingAge(refusal) {
  if (refusal.missing?.join() !== AGE) throw refusal;
  throw new Refusal({ path: [AGE], message: "Required: give the age to predict and judge." });
}

function verdictOf(row, { name }) {
  const own = `conformity_${name}`;
  return row.get(name === STRENGTH && !row.has(own) ? "conformity" : own);
}

/** A pass is shown only where nothing is worse, so that it cannot be taken for the whole mix's. */
function worstVerdicts(row, judged) {
  const found = ["below", "above", "uncertain", "within"]
    .map((code) => [code, judged.filter((property) => verdictOf(row, property) === code)])
    .filter(([, properties]) => properties.length > 0)
    .filter(([code], at) => code !== "within" || at === 0);
  const shown = found.map(
    ([code, properties]) =>
      html`${badge(code)} <small class="wraps">${properties.map(shortLabel).join(", ")}</small>`,
  );
  return shown.length ? shown : badge(null);
}

/** The interval shares the estimate's cell, so that no width of screen shows the estimate alone. */
function estimateColumn(property) {
  const value = (row, what) => row.get(`${what}_${property.suffix || property.name}`);
  return {
    heading: html`<${Named} variable=${property} /> <small>90% interval</small>`,
    number: true,
    cell: (row) =>
      html`<strong>${figure(value(row, "predicted"))}</strong>
        ${value(row, "lower") != null && html`<small>${span(value(row, "lower"), value(row, "upper"))}</small>`}`,
  };
}

/** A column that the service made is headed by its field's name. */
function roleOf(heading, { fileColumns }) {
  const column = fileColumns.find((one) => one.heading === heading);
  return column ? column.field : heading;
}

function Answer({ answer, card }) {
  const judged = variablesOf("strength", { role: "result" }).filter((property) =>
    answer.rows.some((row) => verdictOf(row, property)),
  );
  const [strength, ...others] = propertiesOf(card).map(estimateColumn);
  const columns = [
    judged.length > 0 && { heading: "Verdict", cell: (row) => worstVerdicts(row, judged) },
    strength,
    { heading: "Domain", cell: (row) => domainTag(row.get("domain")) },
    ...others,
  ];
  const has = (row, codes) => judged.some((property) => codes.includes(verdictOf(row, property)));
  const filters = {
    "Out of spec": (row) => has(row, ["below", "above"]),
    Uncertain: (row) => has(row, ["uncertain"]),
  };
  const lead = answer.ownHeadings.filter((heading) => NAMING.includes(roleOf(heading, answer)));
  // Where no column is known to name a row, the first usually does.
  if (lead.every((heading) => roleOf(heading, answer) === AGE)) lead.unshift(answer.ownHeadings[0]);
  // What is said of every row is said once.
  const notes = new Set(answer.rows.map(ownNotes));
  const [shared] = notes.size === 1 && answer.rows.length > 1 ? notes : [];
  const remark = (row) => !shared && ownNotes(row);
  return html`
    <${Summary} answer=${answer} noun="row" />
    ${shared && html`<${Notes} notes=${[{ message: shared }]} label="Of every row" />`}
    <${AnswerTable} ...${{ answer, columns, filters, lead, remark }} />
  `;
}
