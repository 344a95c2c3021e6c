// In words: what a model rests on, its held-out results, and the service's judgement of it.

import { declared } from "../core/catalogue.js";
import { html } from "../core/html.js";
import { isSimulated } from "../core/models.js";
import { count, figure } from "../core/numbers.js";
import { midSentence, sentence, shortLabel, unitOf } from "../core/words.js";

const whole = (value) => `${Math.round(value)}%`;

export function basisWords(card) {
  if (card.basis === "starter") return "Starter: no measured rows";
  if (card.basis === "imported") return "Imported: no measured rows here";
  if (isSimulated(card)) return "Simulated model: not this site's";
  return `Site model: ${count(card.measured_rows, "measured row")}`;
}

/** `simulated`, `poor`, `doubtful` or `sound`, as the service has it. */
export function standing(card) {
  return card.standing.code;
}

function meanError(heldOut, property) {
  return property.scale === "linear"
    ? `${figure(heldOut.mean_absolute_error)} ${unitOf(property)}`
    : whole(heldOut.mean_relative_error_pct);
}

/** Each `property` of a concrete model that was tested on held-out mixes, with its `metrics`. */
function tested({ metrics, properties }) {
  return Object.entries({ strength_mpa: { metrics }, ...properties })
    .filter(([, target]) => target.metrics.held_out)
    .map(([name, target]) => ({ property: declared(name), metrics: target.metrics }));
}

/** By the label of each thing that the model predicts, its held-out result in words. */
export function heldOutResults(card) {
  const { accuracy, cases } = card.metrics;
  if (accuracy != null) {
    return { Groutability: `right in ${Math.round(accuracy * cases)} of ${count(cases, "trial")}` };
  }
  const results = tested(card).map(({ property, metrics: { held_out: heldOut, mixes } }) => [
    shortLabel(property),
    `${meanError(heldOut, property)} mean error over ${count(mixes, "mix", "mixes")}; ` +
      `the 90% interval held ${whole(heldOut.coverage_pct)} of results`,
  ]);
  return Object.fromEntries(results);
}

/** The main quantity, and then the others, lest a good figure for strength be taken for theirs. */
export function errorWords(card) {
  const [first] = Object.entries(heldOutResults(card));
  if (!first) return "Its error has never been measured.";
  const others = tested(card)
    .slice(1)
    .map(({ property, metrics }) =>
      [midSentence(shortLabel(property)), meanError(metrics.held_out, property)].join(" "),
    );
  const main = `${first[0]}, held out of training: ${first[1]}.`;
  return others.length ? `${main} Other mean errors: ${others.join(", ")}.` : main;
}

/** The `objections` and `cautions` of a job's judgement, or of a listed model. */
export function Findings({ objections, cautions }) {
  const lines = (kind, found) =>
    found.map(
      ({ message }) => html`<li class=${kind.toLowerCase()}><b>${kind}:</b> ${sentence(message)}</li>`,
    );
  return (
    objections.length + cautions.length > 0 &&
    html`<ul class="judgement" aria-label="Objections and cautions">
      ${lines("Objection", objections)}${lines("Caution", cautions)}
    </ul>`
  );
}
