// A layout's questions and answers in the page's words, made from their codes and fields.

import { midSentence, shortLabel, unitOf } from "../core/words.js";

export const UNREAD = {
  label: "Only a label",
  ignore: "Ignore it",
  stated: "The laboratory's own figure",
};
export const DATE_ORDERS = { "dd/mm/yyyy": "Day first", "mm/dd/yyyy": "Month first" };
export const MARKS = { ".": "A point, as in 1.5", ",": "A comma, as in 1,5" };

export function fieldOf(role, { fields }) {
  return fields.find(({ name }) => name === role);
}

/** A site's own ingredient or factor, which no model knows yet, goes by its name. */
export function roleWords(role, reading) {
  const field = fieldOf(role, reading);
  if (field || UNREAD[role]) return field ? shortLabel(field) : UNREAD[role];
  const [, ingredient] = role.match(/^(.+)_kg_m3$/) ?? [];
  return ingredient ? `A new ingredient, ${ingredient.replaceAll("_", " ")}` : role;
}

// Each takes the question's fields, with `it` for its column and `role` in words.
const QUESTIONS = {
  unknown_heading: ({ it }) => `What does ${it} hold?`,
  several_meanings: ({ it }) => `${it} can mean several things. Which is it here?`,
  rival_columns: ({ it, other, role }) =>
    `“${other}” and ${it} both seem to hold the ${role}. What is ${it}?`,
  unit_missing: ({ it }) => `In what unit is ${it}?`,
  unit_unknown: ({ it, unit }) =>
    `In what unit is ${it}? Its own cannot be converted to ${unitOf({ unit })}.`,
  unit_contradicted: ({ it, unit, stated }) =>
    `${it} is set to ${unit}, but the sheet says ${stated}. The sheet's own unit must be used.`,
  size_missing: ({ it }) => `${it} holds failure loads. What size are the specimens?`,
  volume_missing: ({ it }) => `${it} is the weight in one load. How large is a load?`,
  date_order: ({ it }) => `Do the dates in ${it} give the day first, or the month?`,
  year_missing: ({ it }) => `In what year are the dates in ${it}?`,
  column_missing: ({ role }) =>
    `No column was found for the ${role}. If one holds it, choose that above the column.`,
  title_changed: ({ role, text }) => `The title no longer says “${text}”. What is the ${role} now?`,
};

/** Any other question names no field and no option, so the service's sentence serves. */
export function questionWords({ code, heading, fields, message }, reading) {
  const role = fields.role && midSentence(roleWords(fields.role, reading));
  return QUESTIONS[code]?.({ ...fields, it: `“${heading}”`, role }) ?? message;
}

const READ = {
  date_format: (order) => DATE_ORDERS[order],
  decimal_mark: (mark) => MARKS[mark],
  year: (year) => year || "Year",
  encoding: (name) => `The text is garbled: read it as ${name}`,
  range: (cells) => `Read the cells ${cells.endsWith(":") ? `from ${cells.slice(0, -1)}` : cells}`,
  header_rows: (rows) => (rows === "0" ? "There is no header" : `The header has ${rows} rows`),
  skip_tab: (tab) => `Every tab but “${tab}”`,
  tabs: () => "Every tab",
  end_at: (text) => `It ends at “${text}”`,
  leave_out: (text) => `Leave out the rows that begin “${text}”`,
  quoted: () => "It is only text",
  sieve_unit: (unit) => unitOf({ unit }),
  readings: (kind) => kind,
  term: (said) => (said.endsWith("=yes") ? "Yes, it went in" : "No, it did not"),
  void: () => "Yes, it is void",
  valid: () => "No, it counts",
};

/** A `target` is a field's name or a declared heading, and then any unit or age. */
function targetWords(target, reading) {
  const [role, ...rest] = target.split(" ");
  return [roleWords(role, reading), ...rest].join(" ");
}

/** One of the answers to a question, which may be `about` a column. */
export function answerWords({ option, value }, { code, heading: about }, reading) {
  if (option === "sheet") return `Tab “${value}”`;
  const at = option === "column" ? value.lastIndexOf("=") : value.indexOf("=");
  const [key, said] = [value.slice(0, at), value.slice(at + 1)];
  if (option === "read") return READ[key]?.(said) ?? value;
  if (option === "set") {
    const unit = unitOf(fieldOf(key, reading) ?? {});
    const name = roleWords(key, reading);
    return said ? `${name} ${said} ${unit}`.trim() : `${name}${unit && `, ${unit}`}`;
  }
  const [, unit] = said.match(/ \((.+)\)$/) ?? [];
  if (key === about && unit && code.startsWith("unit_")) return unitOf({ unit });
  if (key === about) return targetWords(said, reading);
  return `“${key}” is: ${midSentence(targetWords(said, reading))}`;
}

const LINES = {
  title: "Title",
  header: "Header",
  record: "",
  blank: "",
  note: "Note, left out",
};

export function lineWords(kind) {
  return Object.hasOwn(LINES, kind) ? LINES[kind] : "Left out";
}
