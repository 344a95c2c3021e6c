// The wall as a review finds it: each location's status, and each waiting batch's forecast.

import { useState } from "preact/hooks";
import { html } from "../core/html.js";
import { count, figure, limitWords, percent, span } from "../core/numbers.js";
import { Choice } from "../forms/controls.js";
import { badge, wordsFor } from "./badges.js";
import { Paged, Table } from "./table.js";

const PAGE_TILES = 120;
const PAGE_BATCHES = 15;
const ALL = "all";
const WORST_FIRST = ["failed", "beyond_limit", "open", "overdue", "pending", "unsampled", "passed"];

/** As in the report, only what the rule does not allow for is called failed. */
function codeOf({ status, decisive }) {
  return status === "failed" && !decisive ? "beyond_limit" : status;
}

/** Each location with its batches, and then each batch that names none. */
function placesOf({ by_location: locations, by_batch: batches }) {
  return [
    ...locations.map((one) => ({
      name: one.location,
      code: codeOf(one),
      batches: one.batches.map((at) => batches[at]),
    })),
    ...batches
      .filter(({ location }) => !location)
      .map((one) => ({ name: one.name, code: codeOf(one), batches: [one] })),
  ];
}

/** `findings` are the review's failures and open points, each with its property's `label`. */
export function Wall({ answer, findings }) {
  const [view, setView] = useState(ALL);
  const [picked, pick] = useState(null); // a place among `places`
  const places = placesOf(answer).map((place, at) => ({ ...place, at }));
  if (!places.length) return null;
  const byCode = Map.groupBy(places, ({ code }) => code);
  const options = Object.fromEntries([
    [ALL, `All (${places.length})`],
    ...WORST_FIRST.filter((code) => byCode.has(code)).map((code) => [
      code,
      `${wordsFor(code)} (${byCode.get(code).length})`,
    ]),
  ]);
  const tile = ({ name, code, at }) =>
    html`<li key=${at}>
        <button
          type="button"
          class="is-${code}"
          aria-expanded=${at === picked}
          onClick=${() => pick(at === picked ? null : at)}
        >
          <strong>${name}</strong> ${badge(code)}
        </button>
      </li>
      ${at === picked && html`<li class="opened"><${Place} place=${places[at]} findings=${findings} /></li>`}`;
  const draw = (page) =>
    html`<ul class="wall">
      ${page.map(tile)}
    </ul>`;
  return html`<section aria-label="The wall">
    <h2>The wall</h2>
    <p class="hint">
      Each ${answer.by_location.length ? "location" : "batch"} in the order of casting, by
      measurements alone. Press one for its results.
    </p>
    ${byCode.size > 1 && html`<${Choice} label="Show" options=${options} value=${view} onChange=${setView} />`}
    <${Paged}
      key=${view}
      items=${byCode.get(view) ?? places}
      size=${PAGE_TILES}
      noun="Places"
      draw=${draw}
    />
  </section>`;
}

const keyOf = ({ reference, location, cast_date }) =>
  JSON.stringify([reference, location, cast_date]);

function Place({ place, findings }) {
  const isOf = (batch, found) =>
    batch.reference || batch.location ? keyOf(found) === keyOf(batch) : found.name === batch.name;
  function line(batch) {
    const { name, cast_date: cast, mix_id: mix, strength_mpa: mpa, forecast, remarks } = batch;
    const said = [
      cast && `cast ${cast}`,
      mix && `mix ${mix}`,
      mpa != null && `measured ${figure(mpa)} MPa`,
      forecast && `forecast ${span(forecast.lower_mpa, forecast.upper_mpa)} MPa`,
      remarks,
    ];
    const own = findings.filter((found) => isOf(batch, found));
    return html`<div>
      <p>${badge(codeOf(batch))} <strong>${name}</strong> ${said.filter(Boolean).join(" · ")}</p>
      ${own.map(({ label, detail }) => html`<p class="hint">${label}: ${detail}</p>`)}
    </div>`;
  }
  return html`<${Paged}
    items=${place.batches}
    size=${PAGE_BATCHES}
    noun="Batches"
    draw=${(page) => page.map(line)}
  />`;
}

/** The batches that await their strength, with those in danger first. */
export function Forecasts({ answer: { by_batch: batches, forecasts: check } }) {
  if (!check.awaiting) return null;
  const chanceOf = ({ forecast }) => forecast.chance_within ?? 1;
  const rows = batches
    .filter(({ forecast }) => forecast)
    .toSorted((a, b) => b.warning - a.warning || (a.warning ? chanceOf(a) - chanceOf(b) : 0));
  const columns = (page) => [
    {
      heading: "Batch",
      cell: ({ name, due_date: due }) => html`${name} ${due && html`<small>due ${due}</small>`}`,
    },
    {
      heading: "Forecast, MPa",
      number: true,
      cell: ({ forecast: { predicted_mpa: mpa, lower_mpa: lower, upper_mpa: upper } }) =>
        html`<strong>${figure(mpa)}</strong> <small>${span(lower, upper)}</small>`,
    },
    {
      heading: "Against the limits",
      cell: (batch) =>
        html`<${Band} batch=${batch} among=${page} />
          <small>${limitWords({ min: batch.min_mpa, max: batch.max_mpa })}</small>`,
    },
    {
      heading: "Chance within",
      number: true,
      cell: ({ forecast, warning }) =>
        html`${percent(forecast.chance_within)}
        ${warning && html`<small>${badge("at_risk")}</small>`}`,
    },
  ];
  const draw = (page) =>
    html`<${Table} label="Forecasts" columns=${columns(page)} rows=${page} />`;
  return html`<section class="forecasts" aria-label="Awaiting their strength">
    <h2>Awaiting their strength</h2>
    <p class="hint">${checkWords(check)}</p>
    ${rows.length > 0 && html`<${Paged} items=${rows} size=${PAGE_BATCHES} noun="Batches" draw=${draw} />`}
  </section>`;
}

function checkWords({ awaiting, forecast, checked, mean_error_pct: error, coverage_pct: held }) {
  const missed = count(awaiting - forecast, "waiting batch", "waiting batches");
  const record =
    error == null
      ? "This register has too few results to check them against."
      : `On ${count(checked, "earlier batch", "earlier batches")} they erred by ` +
        `${Math.round(error)}% on average, and the interval held ${Math.round(held)}% of the time.`;
  return [
    forecast > 0 && `Forecasts, with their 90% intervals, take no part in the verdict. ${record}`,
    forecast < awaiting && `There is no forecast for ${missed}.`,
  ]
    .filter(Boolean)
    .join(" ");
}

/** A batch's interval over the window that its limits allow, on one scale for all `among`. */
function Band({ batch: { forecast, min_mpa: min, max_mpa: max, warning }, among }) {
  const ends = among.flatMap((one) => [one.forecast.upper_mpa, one.min_mpa ?? 0]);
  const highest = Math.max(...ends);
  // A maximum far above every forecast would squeeze them all, so it may lie off the scale.
  const maxima = among.map((one) => one.max_mpa).filter((mpa) => mpa < 2 * highest);
  const top = 1.08 * Math.max(highest, ...maxima);
  const x = (mpa) => `${100 * Math.min(1, mpa / top)}%`;
  const [from, to] = [min ?? 0, Math.min(top, max ?? top)];
  return html`<svg class="band ${warning ? "at-risk" : ""}" aria-hidden="true">
    ${(min ?? max) != null && html`<rect x=${x(from)} width=${x(to - from)} height="100%" />`}
    ${[min, max]
      .filter((mpa) => mpa != null && mpa < top)
      .map((mpa) => html`<line class="end" x1=${x(mpa)} x2=${x(mpa)} y2="100%" />`)}
    <line x1=${x(forecast.lower_mpa)} x2=${x(forecast.upper_mpa)} y1="50%" y2="50%" />
    <circle cx=${x(forecast.predicted_mpa)} cy="50%" r="4" />
  </svg>`;
}
