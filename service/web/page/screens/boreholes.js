// A file of soils, as AGS or as a sheet: a verdict for each sample and cement, and against depth.

import { ask, assignments, post, Refusal } from "../core/api.js";
import { declared, variablesOf } from "../core/catalogue.js";
import { html } from "../core/html.js";
import { count, figure, percent } from "../core/numbers.js";
import { sentence } from "../core/words.js";
import { Named } from "../forms/controls.js";
import { field, group, list, listValues } from "../forms/fields.js";
import { readFile, stem } from "../forms/files.js";
import { Action } from "../parts/action.js";
import { answerFile, AnswerTable, ownNotes, Summary } from "../parts/answer-table.js";
import { badge, domainTag } from "../parts/badges.js";
import { BoreholeLogs } from "../parts/borehole-logs.js";
import { showReport } from "../parts/dialogs.js";
import { useLoaded } from "../parts/loaded.js";
import { usePrintedAs } from "../parts/printing.js";
import { Strata } from "../parts/strata.js";
import { Table } from "../parts/table.js";

const ROUTE = "groutability/batch";
const EXAMPLE = {
  relative_density_pct: 40,
  water_cement_ratio: 1,
  pressure_kpa: 150,
  ...listValues("cements", [
    { name: "Microfine", grout_d85_um: 12, grout_d90_um: 14, grout_d95_um: 18 },
    { name: "Ordinary", grout_d85_um: 45, grout_d90_um: 55, grout_d95_um: 70 },
  ]),
};

const cementSizes = () => variablesOf("groutability", { group: "cement" });
const conditions = () => [
  ...variablesOf("groutability", { group: "injection" }),
  declared("relative_density_pct"),
];

export const boreholes = {
  name: "boreholes",
  task: "groutability",
  action: "Predict",
  prompt:
    "Drop an AGS file of grading curves, or a sheet of soils, and give what the file does not say.",
  example: () => EXAMPLE,
  file: { label: "An AGS file, a CSV file or a workbook", template: "soils" },
  sections(card, values) {
    const name = { name: "name", label: "Name", levels: [], required: true, wide: true };
    return [
      group(
        "For every sample",
        conditions().map((variable) => field(variable, { required: false })),
        {
          hint: "A value given here replaces the file's own.",
        },
      ),
      list("Candidate cements", "cements", [name, ...cementSizes()], values, {
        noun: "cement",
        start: 1,
        hint: "Any one size will do. Leave this blank if the file gives the cement.",
      }),
      group("Report", [field({ name: "title", label: "Title", levels: [], wide: true })], {
        folded: true,
      }),
    ];
  },
  async ask({ request: { cements = [], title, ...settings }, card, state, signal }) {
    await check(settings, [], signal);
    for (const [at, { name, ...sizes }] of cements.entries())
      await check(sizes, ["cements", at], signal);
    const written = (cement) =>
      `${cement.name}=${cementSizes()
        .map(({ name }) => cement[name])
        .join("/")}`;
    const query = { set: assignments(settings), cement: cements.map(written), model: card.id };
    const options = { task: "groutability", purpose: "predict", elsewhere: "sheet", query, signal };
    const file = await readFile(state, options).catch(markMissing);
    const forReport = { ...file.query, format: "html", title, name: file.name };
    const report = (signal) => post(ROUTE, file.body, { query: forReport, signal });
    return { ...(await answerFile(ROUTE, file, signal)), report };
  },
  Answer,
};

/** A batch would report a bad setting once for each row; this route names its field. */
async function check(values, within, signal) {
  if (!Object.keys(values).length) return;
  await ask("empirical-formulas", values, { signal }).catch((error) => {
    for (const { path } of error.faults ?? []) path.unshift(...within);
    throw error;
  });
}

/** Where the form can give all that the file lacks, its fields are marked. */
function markMissing(refusal) {
  const faults = (refusal.missing ?? []).map((name) => {
    if (conditions().some((variable) => variable.name === name)) {
      return { path: [name], message: "Required: the file does not give it." };
    }
    return (
      declared(name)?.group === "cement" && {
        path: ["cements"],
        message: "Give at least one cement.",
      }
    );
  });
  throw faults.length && faults.every(Boolean) ? new Refusal(...faults) : refusal;
}

/** The file's own headings for where a sample is from, or else its first. */
function leadOf({ fileColumns, ownHeadings }) {
  const lead = ["location", "depth_m"]
    .map((name) => fileColumns.find((column) => column.field === name)?.heading ?? name)
    .filter((heading) => ownHeadings.includes(heading));
  return lead.length ? lead : ownHeadings.slice(0, 1);
}

/** A row's results for each candidate cement, or for the one that the file gives. */
function resultsOf(row, cements) {
  return (cements.length ? cements : [null]).map((cement) => {
    const own = (name) => row.get(cement == null ? name : `${name}_${cement}`);
    const [verdict, reason, chance, domain] = ["verdict", "reason", "probability", "domain"].map(own);
    return { cement, verdict: row.faults.length ? "error" : verdict, reason, chance, domain };
  });
}

function Answer({ answer, card }) {
  const { rows, investigation } = answer;
  const { cements, boreholes: holes, try_first: tryFirst } = investigation;
  const results = (row) => resultsOf(row, cements);
  const marked = investigation.strata.reduce((sum, one) => sum + one.above_overburden, 0);
  return html` <${Summary} answer=${answer} noun="sample" />
    <${Report} answer=${answer} />
    <${Strata} investigation=${investigation} />
    ${
      marked > 0 &&
      html`<p class="overburden">
        ▲ The pressure is above the overburden at ${count(marked, "sample")}. The ground there may
        fracture or heave, which no verdict here covers.
      </p>`
    }
    ${tryFirst.length > 0 && html`<${TryFirst} answer=${answer} />`}
    ${
      holes.some(({ location, samples }) => location && samples[0].depth_m != null) &&
      html`<h2>Each borehole</h2>
        <${BoreholeLogs} ...${{ holes, cements, card }} results=${(at) => results(rows[at])} />`
    }
    <h2>Every sample</h2>
    <${Samples} ...${{ answer, results }} />`;
}

/** It is fetched at once, since the browser's Print cannot wait for it. */
function Report({ answer }) {
  const { value: text } = useLoaded(async (signal) => (await answer.report(signal)).text(), [answer]);
  usePrintedAs(text);
  async function open() {
    const response = text ? new Response(text) : await answer.report();
    await showReport("Ground report", `${stem(answer.name)}-report.html`, response);
  }
  return html`<div class="actions">
    <${Action} primary run=${open}>Open the report<//>
    ${text && html`<span class="hint">Printing this screen gives the report too.</span>`}
  </div>`;
}

function TryFirst({ answer }) {
  const { try_first: samples, cements } = answer.investigation;
  const own = ({ row }, name) => answer.rows[row].get(name);
  const place = (sample) =>
    [
      sample.location ?? own(sample, leadOf(answer)[0]),
      sample.depth_m != null && `at ${sample.depth_m.toFixed(2)} m`,
      sample.above_overburden && "▲",
    ]
      .filter(Boolean)
      .join(" ");
  const columns = [
    { heading: "Sample", cell: (sample) => `${own(sample, "trial_priority")}. ${place(sample)}` },
    samples.some(({ stratum }) => stratum) && { heading: "Stratum", cell: ({ stratum }) => stratum },
    cements.length > 0 && { heading: "Cement", cell: () => cements[0] },
    { heading: "Samples settled, on average", cell: (sample) => own(sample, "trial_settles") },
  ];
  return html`<h2>Samples to try first</h2>
    <${Table} stacked label="Samples to try first" columns=${columns} rows=${samples} />`;
}

function Samples({ answer, results }) {
  const { rows, added, investigation } = answer;
  const { cements } = investigation;
  const cell = ({ verdict, chance, domain }) =>
    html`${badge(verdict)} ${chance != null && html`<small>Chance ${percent(chance)}</small>`}
    ${domain !== "inside" && html`<small>${domainTag(domain)}</small>`}`;
  const columns = [
    ...(cements.length ? cements : ["Verdict"]).map((heading, at) => ({
      heading,
      cell: (row) => cell(results(row)[at]),
    })),
    ...variablesOf("groutability", { group: "grading" })
      .filter(({ name }) => added.includes(name) && rows.some((row) => row.get(name) != null))
      .map((size) => ({
        heading: html`<${Named} variable=${size} />`,
        number: true,
        cell: (row) => figure(row.get(size.name)),
      })),
  ];
  const filters = {
    "Outside the model": (row) => results(row).some(({ domain }) => domain === "outside"),
    "Field trial": (row) => results(row).some(({ verdict }) => verdict === "field_trial"),
  };
  const line = (label, text) =>
    text && html`<span class="reason">${label && html`<strong>${label}: </strong>`}${text}</span>`;
  // A row's notes are for the coarsest cement that goes in, or else for the finest.
  const noted = (row) =>
    cements.length > 1 ? `Notes, with ${row.get("coarsest_cement") ?? cements[0]}` : null;
  const remark = (row) => [
    ...results(row).map(({ cement, reason }) => line(cement, sentence(reason))),
    line(noted(row), ownNotes(row)),
  ];
  return html`<${AnswerTable} ...${{ answer, columns, filters, remark }} lead=${leadOf(answer)} />`;
}
