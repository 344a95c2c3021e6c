// One soil and one grout: the verdict and its reason, then the formulas and the model's rules.

import { ask } from "../core/api.js";
import { declared, formulaName, schemaOf, variablesOf } from "../core/catalogue.js";
import { html } from "../core/html.js";
import { figure, percent } from "../core/numbers.js";
import { sentence, shortLabel, unitOf } from "../core/words.js";
import { field, group, list } from "../forms/fields.js";
import { badge, domainTag } from "../parts/badges.js";
import { Notes } from "../parts/notes.js";
import { Table } from "../parts/table.js";

const EXAMPLE = {
  soil_d10_mm: 0.35,
  soil_d15_mm: 0.42,
  passing_0_6mm_pct: 30,
  relative_density_pct: 40,
  grout_d85_um: 12,
  grout_d90_um: 14,
  grout_d95_um: 18,
  water_cement_ratio: 1,
  pressure_kpa: 150,
};

function fieldsOf(kind) {
  return variablesOf("groutability", { group: kind }).map((variable) => field(variable));
}

function sieveColumns() {
  return Object.entries(schemaOf("SievePoint")).map(([name, { description, minimum, maximum }]) => {
    const [label, unit] = description.split(", ");
    const whyRequired = "Give both the sieve's size and what passes it, or clear the row.";
    return { name, label, unit, low: minimum, high: maximum, required: true, whyRequired };
  });
}

export const groutability = {
  name: "groutability",
  task: "groutability",
  action: "Predict",
  prompt: "Give a soil and a grout, then press Predict.",
  example: () => EXAMPLE,
  sections(card, values) {
    return [
      {
        layout: "switch",
        name: "grading",
        legend: "The soil's grading is given as",
        options: { sizes: "Sizes", curve: "Sieve curve" },
      },
      values.grading === "curve"
        ? list("Sieve curve", "sieve_curve", sieveColumns(), values, { noun: "sieve", start: 4 })
        : group("Sizes", fieldsOf("grading")),
      group("Ground", fieldsOf("soil"), {
        hint: "Optional. Without a density or an SPT, every density is allowed for.",
      }),
      group("Cement", fieldsOf("cement"), { hint: "Any one size will do." }),
      group("Injection", fieldsOf("injection")),
    ];
  },
  async ask({ request, card, state, signal }) {
    // A blank curve is sent as one, so that the service's error is about the curve.
    const soil = state.values.peek().grading === "curve" ? { sieve_curve: [], ...request } : request;
    return ask("groutability", soil, { query: { model: card.id, screens: true }, signal });
  },
  Answer: ({ answer, card }) =>
    html` <${Headline} answer=${answer} card=${card} />
      <${Notes} notes=${answer.notes} card=${card} />
      <${Formulas} criteria=${answer.screens} />
      ${answer.rules.length > 0 && html`<${Rules} answer=${answer} />`}`,
};

/** "Soil D15: 0.42 mm; ..." for those of `values` that are declared variables. */
function listed(values, show) {
  return Object.entries(values ?? {})
    .filter(([name, value]) => declared(name) && value != null)
    .map(
      ([name, value]) => `${shortLabel(declared(name))}: ${show(value)} ${unitOf(declared(name))}`,
    )
    .join("; ");
}

function Headline({ answer, card }) {
  const { verdict, reason, domain, probability } = answer;
  const read = listed(answer.grading, figure);
  const ranges = listed(answer.ranges, (ends) => ends.map(figure).join(" to "));
  return html`<div class="headline">
    <p class="estimate">${badge(verdict)}</p>
    <p class="tags">${domainTag(domain, card)}</p>
    <p><strong>${sentence(reason)}</strong></p>
    ${probability != null && html`<p>Chance of success: ${percent(probability)}.</p>`}
    ${read && html`<p>Read from the curve. ${read}.</p>`}
    ${ranges && html`<p>Known only as a range. ${ranges}.</p>`}
  </div>`;
}

function span(lower, upper) {
  if (lower == null) return "–";
  if (upper == null) return `${lower} or more`;
  return lower === upper ? lower : `${lower} to ${upper}`;
}

function Formulas({ criteria }) {
  const rows = Object.entries(criteria).map(([key, own]) => ({ ...own, name: formulaName(key) }));
  const columns = [
    { heading: "Formula", cell: ({ name }) => name },
    { heading: "Verdict", cell: ({ verdict }) => badge(verdict) },
    // Five figures, so that a value just past a threshold does not seem to be on it.
    {
      heading: "Value",
      number: true,
      cell: ({ lower, upper }) => span(...[lower, upper].map((end) => end && Number(end.toPrecision(5)))),
    },
    { heading: "Why", prose: true, cell: ({ reason }) => sentence(reason) },
  ];
  return html` <h2>The published formulas</h2>
    <${Table} stacked label="The published formulas" columns=${columns} rows=${rows} />`;
}

function Rules({ answer: { rules, score } }) {
  const columns = [
    { heading: "Share", number: true, cell: ({ weight }) => percent(weight) },
    { heading: "Rule", prose: true, cell: ({ rule }) => rule },
  ];
  return html`<details class="rules">
    <summary>Inside the model: its score and rules</summary>
    <p class="hint">
      The model blends many fuzzy rules, and each may be only partly true of this soil. ${
        score != null &&
        `Together they score it ${score.toFixed(2)} on a scale of 0 to 1. That is not a probability,
        and it is only one of the things that the verdict rests on.`
      }
      These rules had the largest share.
    </p>
    <${Table} label="Rules" columns=${columns} rows=${rules} />
  </details>`;
}
