// Two uses of the design route: a programme of trial mixes, and mixes that meet a specification.

import { ask } from "../core/api.js";
import { declared } from "../core/catalogue.js";
import { html } from "../core/html.js";
import { without } from "../core/keeping.js";
import { count, figure, percent } from "../core/numbers.js";
import { go } from "../core/session.js";
import { midSentence, shortLabel, unitOf, variableOf } from "../core/words.js";
import {
  factorSection,
  ingredientsOf,
  limitFields,
  mixValues,
  propertiesOf,
} from "../forms/concrete.js";
import { field, group, matrix } from "../forms/fields.js";
import { formState } from "../forms/state.js";
import { amountColumns, ROUTE, Sheet, TradeOff, Trials } from "../parts/mixes.js";
import { Doubts, Notes } from "../parts/notes.js";
import { Properties } from "../parts/properties.js";

const DEFAULT_TRIALS = 12;
const PRICE = { low: 0, high: 1e9 };

/** Asked for only where the specification does not state it. */
function ageFields(document) {
  const changes = { label: "Age to design for", required: false, placeholder: "28" };
  return document?.age_days ? [] : [field(declared("age_days"), changes)];
}

function amountLimits({ name, ...ingredient }) {
  return limitFields(ingredient, (end) => ["limits", name, end]);
}

/**
 * The answer, with the request that was `sent` for it. The service refuses limits on a property
 * that the model does not predict. Since the specification is the whole site's, the design is
 * then made without those, and the answer names them as `unchecked`.
 */
async function call(sent, { card, signal }, unchecked = []) {
  try {
    return { ...(await ask(ROUTE, sent, { query: { model: card.id }, signal })), sent, unchecked };
  } catch (error) {
    const refused = (error.faults ?? []).filter(({ type }) => type === "property_not_modelled");
    if (!refused.length) throw error;
    const names = refused.map(({ path }) => path.at(-1));
    const limits = names.reduce((rest, name) => without(name, rest), sent.spec.limits);
    return call({ ...sent, spec: { ...sent.spec, limits } }, { card, signal }, names);
  }
}

function Unchecked({ answer: { unchecked } }) {
  const names = unchecked.map((name) => midSentence(shortLabel(declared(name))));
  return (
    names.length > 0 &&
    html`<p class="doubt" role="note">
      The limits on ${new Intl.ListFormat("en").format(names)} are not checked, because this model
      was trained on no such results. Test a mix for them before it is used.
    </p>`
  );
}

export const plan = {
  name: "plan",
  task: "strength",
  action: "Plan the trials",
  prompt:
    "Give what you know of the amounts that you can batch, then press “Plan the trials”. Every " +
    "field may stay blank.",
  withoutSpecification: "Without one, the trials are aimed at no particular strength.",
  sections: (card, values, document) => [
    group("Programme", [
      ...ageFields(document),
      field({
        name: "trials",
        label: "Trial mixes",
        low: 1,
        high: 100,
        whole: true,
        placeholder: DEFAULT_TRIALS,
      }),
    ]),
    factorSection(card),
    matrix(
      "Amounts that you can batch",
      ["Minimum", "Maximum"],
      ingredientsOf(card),
      amountLimits,
      {
        hint: "A maximum of 0 leaves an ingredient out.",
      },
    ),
  ],
  ask: (asking) =>
    call({ trials: DEFAULT_TRIALS, ...asking.request, spec: asking.document }, asking),
  Answer: ({ answer, card }) =>
    html` <${Doubts} notes=${answer.notes} />
      <${Trials} answer=${answer} request=${answer.sent} card=${card} />
      <${Unchecked} answer=${answer} />
      <${Notes} notes=${answer.notes} card=${card} />`,
};

export const design = {
  name: "design",
  task: "strength",
  action: "Design",
  prompt: "Press Design for mixes that meet the specification.",
  withoutSpecification: "A design needs one, with the limits that the wall must meet.",
  sections(card, values, document) {
    const price = ({ name }) => field(PRICE, { path: ["prices_per_kg", name] });
    const cells = (ingredient) => [...amountLimits(ingredient), price(ingredient)];
    return [
      group("Age", ageFields(document)),
      factorSection(card),
      matrix("Ingredients", ["Minimum", "Maximum", "Price/kg"], ingredientsOf(card), cells, {
        hint: "All optional. Without prices, less cement counts as cheaper.",
      }),
    ];
  },
  ask: (asking) => call({ ...asking.request, spec: asking.document }, asking),
  Answer,
};

function Answer({ answer, card }) {
  const request = answer.sent;
  const { mixes, trade_off: tradeOff, trial_mixes: trials } = answer;
  const shared = { answer, request, card };
  const heading = mixes.length
    ? `${count(mixes.length, "mix", "mixes")}, best first`
    : "No mix can be proposed yet";
  return html` <div class="bar">
      <h2>${heading}</h2>
      ${mixes.length > 0 && html`<${Sheet} name="mixes" request=${request} card=${card} />`}
    </div>
    ${
      mixes.length > 0 &&
      html`<p class="hint">
        Each chance is an estimate for one batch, made as the trials were. A plant may be less
        steady.
      </p>`
    }
    <${Unchecked} answer=${answer} />
    <${Doubts} notes=${answer.notes} />
    <${Notes} notes=${answer.notes} card=${card} />
    ${mixes.map((proposal, at) => html`<${Proposal} ...${{ ...shared, proposal, at }} />`)}
    ${tradeOff.length > 1 && html`<${TradeOff} ...${shared} />`}
    ${
      trials.length > 0 &&
      html`<${Trials} ...${shared} request=${{ ...request, trials: trials.length }} />`
    }`;
}

function bindingWords({ name, end, value }, card) {
  const variable = variableOf(name, card);
  const limit = `${{ min: "minimum", max: "maximum" }[end]} ${midSentence(shortLabel(variable))}`;
  return `Its tightest limit is the ${limit} of ${value} ${unitOf(variable)}.`;
}

function Proposal({ proposal, at, answer, request, card }) {
  const { chance, cost_per_m3: cost, binding_limit: binding } = proposal;
  function predict() {
    const target = formState("strength");
    target.fill({ ...mixValues(proposal.mix), age_days: answer.age_days });
    target.due.value = true;
    go("strength");
  }
  const price =
    cost == null ? `${proposal.mix.cement_kg_m3} kg of cement` : `costs ${figure(cost)} per m³`;
  return html`<details class="proposal" open=${at === 0}>
    <summary>
      <strong>Mix ${at + 1}:</strong> about ${percent(chance)} chance of meeting
      ${answer.unchecked.length ? "the limits that were checked" : "every limit"}; ${price}
    </summary>
    <dl class="amounts">
      ${amountColumns([proposal], card).map(
        ({ heading, cell }) =>
          html`<div>
            <dt>${heading}</dt>
            <dd>${cell(proposal)}</dd>
          </div>`,
      )}
    </dl>
    <${Properties}
      properties=${propertiesOf(card)}
      point=${proposal}
      document=${request.spec}
      confidence=${answer.confidence}
    />
    <div class="bar">
      <p class="hint">${binding && bindingWords(binding, card)}</p>
      <button type="button" onClick=${predict}>See its curves</button>
    </div>
  </details>`;
}
