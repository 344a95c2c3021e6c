// A file of soils, as AGS or as a sheet: a verdict for each sample and cement, and against depth.

import { ask, assignments, Refusal } from "../core/api.js";
import { declared, variablesOf } from "../core/catalogue.js";
import { html } from "../core/html.js";
import { figure, percent } from "../core/numbers.js";
import { sentence } from "../core/words.js";
import { Named } from "../forms/controls.js";
import { field, group, list, listValues } from "../forms/fields.js";
import { readFile } from "../forms/files.js";
import { answerFile, AnswerTable, ownNotes, Summary } from "../parts/answer-table.js";
import { badge, domainTag } from "../parts/badges.js";
import { BoreholeLogs } from "../parts/borehole-logs.js";

const VERDICT = "verdict_";
const LOCATION = /^(location|borehole|boring|hole)\b/i;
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
    ];
  },
  async ask({ request: { cements = [], ...settings }, card, state, signal }) {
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
    return answerFile("groutability/batch", file, signal);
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

/** The headings of a sample's borehole and of its depth in metres, if the file has both. */
function placeOf({ fileColumns }) {
  const place = [
    fileColumns.find(({ heading, field }) => LOCATION.test(heading) && field !== "depth_m"),
    fileColumns.find(({ read_as: readAs }) => readAs === "depth_m"),
  ];
  return place.every(Boolean) ? place.map(({ heading }) => heading) : null;
}

function Answer({ answer, card }) {
  const { rows, added, ownHeadings } = answer;
  const cements = added
    .filter((name) => name.startsWith(VERDICT))
    .map((name) => name.slice(VERDICT.length));
  const any = (name) => added.includes(name) && rows.some((row) => row.get(name) != null);
  const verdict = (heading, name) => ({ heading, cell: (row) => badge(row.get(name)) });
  const columns = [
    ...(cements.length
      ? cements.map((name) => verdict(name, VERDICT + name))
      : [verdict("Verdict", "verdict")]),
    ...(cements.length ? cements.map((name) => [`Chance, ${name}`, `probability_${name}`]) : [["Chance", "probability"]])
      .filter(([, name]) => any(name))
      .map(([heading, name]) => ({ heading, number: true, cell: (row) => percent(row.get(name)) })),
    any("trial_priority") && {
      heading: "Try first",
      number: true,
      cell: (row) => row.get("trial_priority"),
    },
    { heading: "Domain", cell: (row) => domainTag(row.get("domain")) },
    ...variablesOf("groutability", { group: "grading" })
      .filter(({ name }) => any(name))
      .map((size) => ({
        heading: html`<${Named} variable=${size} />`,
        number: true,
        cell: (row) => figure(row.get(size.name)),
      })),
  ];
  const verdicts = ["verdict", ...cements.map((name) => VERDICT + name)];
  const filters = { "Field trial": (row) => verdicts.some((name) => row.get(name) === "field_trial") };
  const remark = (row) => [sentence(row.get("reason")), ownNotes(row, card)].join(" ");
  const place = placeOf(answer);
  return html` <${Summary} answer=${answer} noun="sample" />
    ${
      place &&
      cements.length > 0 &&
      html` <${BoreholeLogs} ...${{ rows, place, cements, card }} />
        <h2>Every sample</h2>`
    }
    ${
      cements.length > 1 &&
      html`<p class="hint">
        The reason and the domain are for the coarsest cement that goes in, or else for the finest.
      </p>`
    }
    <${AnswerTable}
      ...${{ answer, columns, filters, remark }}
      lead=${place ?? [ownHeadings[0]]}
    />`;
}
