// The form of a specification, made from the API's own schema of one.

import { schemaOf, variablesOf } from "../core/catalogue.js";
import { described, midSentence, shortLabel } from "../core/words.js";
import { limitFields, limitPath, limitsOf, STRENGTH } from "./concrete.js";
import { field, group, list, listValues, matrix, read, typed } from "./fields.js";
import { formState } from "./state.js";

// Clauses with these endings are values of the property; the rest are counts, shares and ages.
const IN_OWN_UNIT = /_(min|max)$/;
const MIXES = "own"; // the list of limits for one mix alone, which the document keys by mix

const properties = () => variablesOf("strength", { role: "result" });
const text = (label, path, more) => field({ label, levels: [] }, { path, ...more });

/** What has been typed into the specification with this id, and is not saved yet. */
export function draftOf(id) {
  return formState(`specification/${id}`);
}

export function isDrafted(id) {
  return Object.keys(draftOf(id).values.value).length > 0;
}

export function specificationSections(values) {
  const isTyped = (prefix) =>
    Object.keys(values).some((id) => id.startsWith(prefix) && typed(values, id));
  const ofMixes = mixesSection(values);
  const ruled = properties().filter(
    ({ name }) =>
      name === STRENGTH ||
      isTyped(`limits.${name}.`) ||
      isTyped(`rules.${name}.`) ||
      ofMixes.fields.some(({ path }) => path?.[3] === name),
  );
  const [age] = variablesOf("strength", { name: "age_days" });
  return [
    group("Name and age", [
      text("Name", ["name"], { required: true, placeholder: "such as Main wall" }),
      field(age, { label: "Age of the limits", required: false }),
    ]),
    matrix("Limits", ["Minimum", "Maximum"], properties(), (property) =>
      limitFields(property, (end) => limitPath(property.name, end)),
    ),
    ofMixes,
    ...ruled.map((property) =>
      group(`Acceptance rule for ${midSentence(shortLabel(property))}`, ruleFields(property), {
        folded: true,
        hint: "Give the clauses that your specification has. With none, every set must pass.",
      }),
    ),
    group("The report's heading", [
      text("Project", ["heading", "project"]),
      text("Client", ["heading", "client"]),
      text("Contractor", ["heading", "contractor"]),
    ]),
  ];
}

function ruleFields(property) {
  const clauses = Object.entries(schemaOf("AcceptanceRule"));
  return clauses.map(([name, { title, description, anyOf }]) => {
    const [[schema], own] = [anyOf, IN_OWN_UNIT.test(name)];
    const clause = {
      name,
      label: name === "age_days" ? "This property's own age" : title,
      description,
      levels: schema.enum,
      whole: schema.type === "integer",
      low: schema.minimum ?? 0,
      high: own ? property.high : (schema.maximum ?? Infinity),
      unit: own ? property.unit : name === "age_days" ? "days" : "",
    };
    return field(clause, { path: ["rules", property.name, name] });
  });
}

/** A line for each mix and property. Its limits go straight to their place in the document. */
function mixesSection(values) {
  const columns = [
    { name: "mix", label: "Mix", levels: [], required: true },
    {
      name: "of",
      label: "Property",
      levels: properties().map(described),
      required: true,
      wide: true,
    },
    { name: "min", label: "Minimum" },
    { name: "max", label: "Maximum" },
  ];
  const section = list("Limits for one mix alone", MIXES, columns, values, { noun: "mix's limit" });
  const rows = section.rows.map(([mix, of, ...ends]) => {
    const property = properties().find((one) => described(one) === typed(values, of.id));
    if (!property) return [mix, of, ...ends];
    const pathTo = (end) => ["mixes", typed(values, mix.id), ...limitPath(property.name, end)];
    const limits = limitFields(property, pathTo);
    return [mix, of, ...ends.map((end, at) => ({ ...limits[at], ...end, path: limits[at].path, unit: "" }))];
  });
  return { ...section, rows, fields: rows.flat() };
}

/** The `document` that the values make, and by field id the `faults` that stop it. */
export function readSpecification(sections, values) {
  const { request, faults } = read(sections, values);
  const { [MIXES]: _, ...document } = request;
  return { document, faults };
}

/** What the form holds for a document. */
export function valuesOf({ version: _, mixes = {}, ...general }) {
  const lines = Object.entries(mixes).flatMap(([mix, spec]) =>
    properties()
      .map((property) => ({ mix, of: described(property), ...limitsOf(spec, property.name) }))
      .filter((line) => "min" in line || "max" in line),
  );
  return { ...Object.fromEntries(leaves(general)), ...listValues(MIXES, lines) };
}

function leaves(node, path = []) {
  if (typeof node !== "object") return [[path.join("."), node]];
  return Object.entries(node).flatMap(([name, value]) => leaves(value, [...path, name]));
}
