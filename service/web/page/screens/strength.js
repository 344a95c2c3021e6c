// One mix: every property with its interval and conformity, and its curve against age.

import { useState } from "preact/hooks";
import { ask } from "../core/api.js";
import { declared } from "../core/catalogue.js";
import { html } from "../core/html.js";
import { count, figure, percent, span } from "../core/numbers.js";
import { shortLabel, unitOf } from "../core/words.js";
import { factorSection, limitsOf, mixSections, resultOf, STRENGTH } from "../forms/concrete.js";
import { Choice } from "../forms/controls.js";
import { field, group, list, listValues } from "../forms/fields.js";
import { badge, domainTag } from "../parts/badges.js";
import { CurveChart } from "../parts/curve-chart.js";
import { Doubts, Notes } from "../parts/notes.js";
import { Properties } from "../parts/properties.js";
import { Table } from "../parts/table.js";

const EXAMPLE = {
  cement_kg_m3: 160,
  water_kg_m3: 330,
  sand_kg_m3: 800,
  gravel_kg_m3: 750,
  bentonite_kg_m3: 40,
  age_days: 28,
  ...listValues("breaks", [{ age_days: 7, strength_mpa: 2.1 }]),
};

export const strength = {
  name: "strength",
  task: "strength",
  action: "Predict",
  prompt: "Give the ingredients of one cubic metre and an age, then press Predict.",
  example: () => EXAMPLE,
  withoutSpecification: "Without one, you get the estimate and no verdict.",
  sections(card, values) {
    const [age, measured] = [declared("age_days"), declared("break_strength_mpa")];
    const breakColumns = [
      { ...age, label: "Break age" },
      { ...measured, name: STRENGTH, label: "Break strength", required: true },
    ];
    const target = field(measured, {
      path: ["target_mpa"],
      label: "Strength to reach",
      placeholder: "optional",
    });
    return [
      ...mixSections(card),
      factorSection(card),
      group("Predict for", [field(age), target]),
      list("Strengths already measured on this batch", "breaks", breakColumns, values, {
        noun: "break",
      }),
    ];
  },
  ask: ({ request, spec, card, signal }) =>
    ask("compressive-strength/curve", request, { query: { model: card.id, spec }, signal }),
  Answer,
};

function Answer({ answer, request, document, card }) {
  const point = answer.points.find(({ age_days }) => age_days === request.age_days);
  // A limit on a property that the model does not predict is never passed over in silence.
  const properties = [...new Set([STRENGTH, ...Object.keys(point.properties)])].map(declared);
  const notes = answer.notes.filter(({ code }) => code !== "ages_beyond_evidence"); // as drawn
  const isAtTheirAge = !notes.some(({ code }) => code === "not_spec_age");
  return html` <${Headline}
      point=${point}
      curve=${answer}
      card=${card}
      alone=${properties.length === 1}
    />
    <${Doubts} notes=${notes} />
    ${
      properties.length > 1 &&
      html`<${Properties} ...${{ properties, point, document }} confidence=${answer.confidence} />`
    }
    <${Notes} notes=${notes} card=${card} />
    <${Curves}
      ...${{ properties, request, card }}
      curve=${answer}
      document=${isAtTheirAge ? document : undefined}
    />`;
}

/** Unless strength stands `alone`, its verdict is left to the table, lest it pass for the mix's. */
function Headline({ point, curve, card, alone }) {
  const { predicted, lower, upper, conformity, domain } = resultOf(point, STRENGTH);
  return html`<div class="headline">
    <p class="estimate">
      ${predicted == null ? "No estimate" : `${figure(predicted)} MPa`}
      <small> at ${count(point.age_days, "day")}</small>
    </p>
    <p class="tags">${alone && conformity && badge(conformity)}${domainTag(domain, card)}</p>
    ${
      predicted != null &&
      html`<p>
        ${percent(curve.confidence)} interval for one test:
        <strong>${span(lower, upper)} MPa</strong>
      </p>`
    }
    ${predicted != null && curve.target && html`<p>${reached(curve.target)}</p>`}
  </div>`;
}

function reached({ target_mpa: mpa, age_days: estimate, latest_age_days: latest }) {
  if (estimate == null)
    return `The estimate does not reach ${mpa} MPa at any age that the model knows.`;
  const lower = latest == null ? "does not, at any age that the model knows" : `by day ${latest}`;
  return `The estimate reaches ${mpa} MPa by day ${estimate}; the interval's lower end ${lower}.`;
}

function Curves({ properties, curve, request, document, card }) {
  const pointsOf = ({ name }) =>
    curve.points.map((point) => ({ age: point.age_days, ...resultOf(point, name) }));
  const drawable = properties.filter(
    (property) => property.ages && pointsOf(property).some(({ predicted }) => predicted != null),
  );
  const [chosen, choose] = useState();
  const property = drawable.find(({ name }) => name === chosen) ?? drawable[0];
  if (!property) return null;
  const points = pointsOf(property);
  const options = Object.fromEntries(drawable.map((each) => [each.name, shortLabel(each)]));
  const columns = [
    { heading: "Age, days", number: true, cell: ({ age }) => age },
    {
      heading: `Estimate, ${unitOf(property)}`,
      number: true,
      cell: ({ predicted }) => figure(predicted),
    },
    {
      heading: `${percent(curve.confidence)} interval`,
      number: true,
      cell: ({ lower, upper }) => span(lower, upper),
    },
    { heading: "Domain", cell: ({ domain }) => domainTag(domain) },
  ];
  return html` <h2>Against age</h2>
    ${
      drawable.length > 1 &&
      html`<${Choice} label="Curve" options=${options} value=${property.name} onChange=${choose} />`
    }
    <${CurveChart}
      ...${{ property, points, card }}
      age=${request.age_days}
      confidence=${curve.confidence}
      limits=${limitsOf(document, property.name)}
      breaks=${property.name === STRENGTH ? request.breaks : []}
    />
    <details>
      <summary>The curve's values</summary>
      <${Table} label="The curve's values" columns=${columns} rows=${points} />
    </details>`;
}
