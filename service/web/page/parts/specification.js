// The specification in use, as every screen about concrete names it.

import { variablesOf } from "../core/catalogue.js";
import { html } from "../core/html.js";
import { count, limitWords } from "../core/numbers.js";
import { inExample, kept, route } from "../core/session.js";
import {
  chooseSpecification,
  HOMES,
  idInUse,
  listing,
  NONE,
  specificationInUse,
  specifications,
} from "../core/specifications.js";
import { sentence, shortLabel, unitOf } from "../core/words.js";
import { limitsOf } from "../forms/concrete.js";
import { isDrafted } from "../forms/specification.js";

/** The screen from which the user went to edit the specification. */
export const cameFrom = kept("specification-for", "");

/** `none` is what the choice of no specification is called. */
export function SpecificationChoice({ none, fault }) {
  const [all, id] = [specifications(), idInUse()];
  const words = ({ home, document }) =>
    home === "browser" ? `${document.name} (in this browser)` : document.name;
  return html`${
    all.length > 0 &&
    html`<select
      aria-label="Specification in use"
      aria-invalid=${fault ? true : undefined}
      aria-describedby="specification-fault"
      value=${id}
      onChange=${({ target }) => chooseSpecification(target.value)}
    >
      ${!id && html`<option value="">Choose one</option>`}
      ${all.map((one) => html`<option value=${one.id}>${words(one)}</option>`)}
      ${!inExample.value && (none || id === NONE) && html`<option value=${NONE}>${none ?? "None"}</option>`}
    </select>`
  }
  ${listing.value.faults.map((one) => html`<p class="fault">${sentence(one)}</p>`)}
  ${fault && html`<p id="specification-fault" class="fault" tabindex="-1">${fault}</p>`}`;
}

/** The first part of a form. `without` says what the screen does if there is no specification. */
export function SpecificationInUse({ without, fault }) {
  const used = specificationInUse();
  return html`<fieldset class="specification">
    <legend>Specification</legend>
    <${SpecificationChoice} none="None" fault=${fault} />
    ${used && html`<${Limits} document=${used.document} />`}
    ${idInUse() === NONE && html`<p class="hint">${without}</p>`}
    ${used && isDrafted(used.id) && html`<p class="caution">Your changes to it are not saved, and are not used.</p>`}
    <a href="#specification" onClick=${() => (cameFrom.value = route.peek())}>
      ${used ? "Edit the specification" : "Write a specification"}
    </a>
  </fieldset>`;
}

function Limits({ document }) {
  const { age_days: age, rules = {}, mixes = {} } = document;
  const lines = variablesOf("strength", { role: "result" }).flatMap((property) => {
    const [limits, rule] = [limitsOf(document, property.name), rules[property.name]];
    const said = [
      Object.keys(limits).length > 0 && `${limitWords(limits)} ${unitOf(property)}`,
      rule?.age_days && `at ${count(rule.age_days, "day")}`,
      rule && "with a rule",
    ].filter(Boolean);
    return said.length ? [[shortLabel(property), said.join(", ")]] : [];
  });
  lines.push(["Age", age ? count(age, "day") : "not stated"]);
  if (Object.keys(mixes).length) lines.push(["Own limits for", Object.keys(mixes).join(", ")]);
  return html`<dl>
    ${lines.map(
      ([what, said]) =>
        html`<dt>${what}</dt>
          <dd>${said}</dd>`,
    )}
  </dl>`;
}

/** Above an answer, which on a phone or on paper is far from the form. */
export function JudgedBy({ used: { home, document } }) {
  const age = document.age_days && `, at ${count(document.age_days, "day")}`;
  return html`<p class="hint judged-by">
    Specification <strong>${document.name}</strong>${age}, ${HOMES[home]}
  </p>`;
}
