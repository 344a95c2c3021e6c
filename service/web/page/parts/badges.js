// Verdicts and domains, each told by a shape and by words as well as by colour.

import { html } from "../core/html.js";

const MEANINGS = {
  groutable: ["good", "Groutable"],
  field_trial: ["unsure", "Field trial"],
  not_groutable: ["bad", "Not groutable"],
  not_applicable: ["none", "Not applicable"],
  within: ["good", "Within spec"],
  uncertain: ["unsure", "Uncertain"],
  below: ["bad", "Below spec"],
  above: ["bad", "Above spec"],
  accepted: ["good", "Accepted"],
  not_accepted: ["bad", "Not accepted"],
  undecided: ["unsure", "Undecided"],
  no_spec: ["none", "No specification"],
  passed: ["good", "Passed"],
  failed: ["bad", "Failed"],
  beyond_limit: ["unsure", "Beyond limit"],
  open: ["unsure", "Open"],
  overdue: ["unsure", "Overdue"],
  unsampled: ["unsure", "No set yet"],
  pending: ["none", "Awaited"],
  at_risk: ["broken", "At risk"],
  error: ["broken", "Error"],
};

// An outline and the sign inside it, about the origin.
const DISC = "M-8 0a8 8 0 1 0 16 0a8 8 0 1 0-16 0";
const SHAPES = {
  good: [DISC, "M-3.8 .2l2.6 2.8l5-5.8"],
  unsure: ["M0-9.5L9.5 0L0 9.5L-9.5 0z", "M-2.2-2a2.2 2.2 0 1 1 3.2 1.9q-1 .5-1 1.4M0 4v.1"],
  bad: ["M-7.5-7.5h15v15h-15z", "M-3.3-3.3l6.6 6.6M3.3-3.3l-6.6 6.6"],
  broken: ["M0-8.5L9 7.5H-9z", "M0-2.5v4M0 4.8v.1"],
  none: [DISC, "M-3.5 0h7"],
};

export function wordsFor(code) {
  return MEANINGS[code][1];
}

/** The shape alone, for a chart. */
export function Glyph({ code, x = 0, y = 0 }) {
  const [tone] = MEANINGS[code];
  return html`<g class="glyph ${tone}" transform="translate(${x} ${y})">
    ${SHAPES[tone].map((d) => html`<path d=${d} />`)}
  </g>`;
}

export function badge(code) {
  if (!code) return "–";
  return html`<span class="badge ${MEANINGS[code][0]}">
    <svg viewBox="-10 -10 20 20" aria-hidden="true"><${Glyph} code=${code} /></svg>${wordsFor(code)}
  </span>`;
}

/** Only a model that rests on measurements has evidence. Any other has a range. */
export function domainWords(domain, card) {
  const ground = card.measured_rows ? "the evidence" : "the model's range";
  return `${{ inside: "Inside", near: "Near the edge of", outside: "Outside" }[domain]} ${ground}`;
}

/** In full with a `card`, and as one word without. */
export function domainTag(domain, card) {
  if (!domain) return "–";
  return html`<span class="domain ${domain}">${card ? domainWords(domain, card) : domain}</span>`;
}
