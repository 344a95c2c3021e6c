// The sections that the forms about concrete share, made from a model's card.

import { declared, variablesOf } from "../core/catalogue.js";
import { plain } from "../core/numbers.js";
import { field, group } from "./fields.js";

export const STRENGTH = "strength_mpa";
const UNSEEN_LEVEL = "something else"; // which the service places outside the model's domain

/** A site's own variables go under `other`. */
function pathOf({ name }) {
  return declared(name) ? [name] : ["other", name];
}

export function rangeOf(card, name) {
  return card.domain.find((range) => range.name === name);
}

/** Those that the model answers for. */
export function ingredientsOf(card) {
  return card.inputs.filter(
    ({ role, name }) => role === "ingredient" && rangeOf(card, name)?.near_high !== 0,
  );
}

/** Strength, then the model's other properties. */
export function propertiesOf(card) {
  return [STRENGTH, ...Object.keys(card.properties)].map(declared);
}

/** A mix as the values of `mixSections` and `factorSection`. */
export function mixValues({ other = {}, ...listed }) {
  const own = Object.entries(other).map(([name, value]) => [`other.${name}`, value]);
  return { ...listed, ...Object.fromEntries(own) };
}

export function mixSections(card) {
  const known = ingredientsOf(card);
  const unseen = variablesOf("strength", { role: "ingredient" }).filter(
    ({ name }) => !known.some((ingredient) => ingredient.name === name),
  );
  function amount(variable) {
    const range = rangeOf(card, variable.name) ?? { near_low: 0, low: 0, high: 0, near_high: 0 };
    const always = range.low > 0 && !variable.required;
    return field(variable, {
      path: pathOf(variable),
      known: range,
      required: variable.required || always,
      whyRequired: always
        ? "Every mix that this model knows has some. Type 0 for none."
        : undefined,
      placeholder: variable.required || always ? undefined : "0",
    });
  }
  return [
    group("Mix, for one cubic metre", known.map(amount)),
    group("Other ingredients", unseen.map(amount), {
      folded: true,
      hint: "This model has seen none of these, so a mix that has one gets no estimate.",
    }),
  ];
}

export function factorSection(card) {
  const factors = card.inputs.filter(({ role }) => role === "factor");
  function factor(variable) {
    const { name, levels, required, assumed } = variable;
    // A factor is optional where the model knows one value of it, which a blank then stands for.
    const own = levels
      ? { levels: [...levels, UNSEEN_LEVEL], placeholder: required ? undefined : levels[0] }
      : { known: rangeOf(card, name), placeholder: assumed == null ? undefined : plain(assumed) };
    return field(variable, { path: pathOf(variable), ...own });
  }
  return group("Specimens and conditions", factors.map(factor));
}

/** The fields of a minimum and a maximum. `pathTo(end)` places each in the request. */
export function limitFields(variable, pathTo) {
  const limit = { ...variable, low: 0, required: false };
  return [
    field(limit, { path: pathTo("min"), below: pathTo("max") }),
    field(limit, { path: pathTo("max") }),
  ];
}

/** Where a specification has one end of a property's limits. */
export function limitPath(name, end) {
  return name === STRENGTH ? [`${end}_mpa`] : ["limits", name, end];
}

/** The `min` and `max` that a specification, if there is one, has for a property. */
export function limitsOf(spec, name) {
  const ends =
    name === STRENGTH ? { min: spec?.min_mpa, max: spec?.max_mpa } : spec?.limits?.[name];
  return Object.fromEntries(Object.entries(ends ?? {}).filter(([, value]) => value != null));
}

/** One property's part of an answer, in the same shape for strength as for the others. */
export function resultOf(answer, name) {
  if (name !== STRENGTH || answer.properties[name]) return answer.properties[name] ?? {};
  const {
    predicted_mpa: predicted,
    lower_mpa: lower,
    upper_mpa: upper,
    conformity,
    domain,
  } = answer;
  return { predicted, lower, upper, conformity, domain };
}
