// A form is a list of sections, each with fields. This module makes them and reads them.
//
// A field is a variable's declaration with a `path`, its place in the request, and an `id`, under
// which the form keeps what was typed.

import { parse, plain } from "../core/numbers.js";
import { shortLabel } from "../core/words.js";

/** What a form keeps for a date that is half typed or impossible, which a browser calls blank. */
export const NO_DATE = "?";

export function field(variable, changes = {}) {
  const path = changes.path ?? [variable.name];
  return { ...variable, id: path.join("."), path, ...changes };
}

/** Labelled fields side by side. Options: a `hint`, and `folded` for those seldom used. */
export function group(legend, fields, options) {
  return { layout: "group", legend, fields, ...options };
}

/** A line for each variable, and a column for each of `headings`. `cells` makes a line's fields. */
export function matrix(legend, headings, variables, cells, options) {
  const lines = variables.map((variable) => ({
    variable,
    fields: cells(variable).map((cell, at) => ({
      ...cell,
      label: `${shortLabel(variable)} ${headings[at].toLowerCase()}`,
    })),
  }));
  const fields = lines.flatMap((line) => line.fields);
  return { layout: "matrix", legend, headings, lines, fields, ...options };
}

/** Rows that the user adds and removes. Blank rows are neither sent nor numbered. */
export function list(legend, name, columns, values, { start = 0, ...options }) {
  let sent = 0;
  const rows = Array.from({ length: values[name] ?? start }, (_, at) => {
    const id = (column) => `${name}.${at}.${column.name}`;
    const place = columns.some((column) => typed(values, id(column))) ? sent++ : null;
    const path = (column) => (place == null ? null : [name, place, column.name]);
    return columns.map((column) => ({ ...column, id: id(column), path: path(column) }));
  });
  return { layout: "list", legend, name, rows, fields: rows.flat(), ...options };
}

/** What a form keeps for a list that holds these records. */
export function listValues(name, records) {
  const cells = records.flatMap((record, at) =>
    Object.entries(record).map(([column, text]) => [`${name}.${at}.${column}`, text]),
  );
  return { [name]: records.length, ...Object.fromEntries(cells) };
}

export function typed(values, id) {
  return String(values[id] ?? "").trim();
}

/**
 * The `request` that the values make, and by field id the `faults` that stop it and the
 * `cautions` about values that are beyond a field's `known` range.
 */
export function read(sections, values) {
  const [request, faults, cautions] = [{}, {}, {}];
  for (const field of sections.flatMap((section) => section.fields ?? [])) {
    if (!field.path) continue;
    const { value, fault } = readField(field, typed(values, field.id));
    if (fault) faults[field.id] = fault;
    else if (value != null && at(request, field.path) != null) faults[field.id] = "Given twice.";
    else if (value != null) put(request, field.path, value);
    const caution = value != null && field.known && beyond(field.known, value);
    if (caution) cautions[field.id] = caution;
  }
  for (const { fields = [] } of sections) {
    for (const { id, path, below } of fields.filter((field) => field.below)) {
      if (at(request, path) >= at(request, below)) faults[id] = "Must be below the maximum.";
    }
  }
  return { request, faults, cautions };
}

function readField(field, text) {
  if (field.type === "date" && text === NO_DATE) return { fault: "There is no such date." };
  // A choice that the present model no longer offers shows as blank, so it is read as blank.
  const blank = !text || (field.levels?.length && !field.levels.includes(text));
  if (blank) return field.required ? { fault: field.whyRequired ?? "Required." } : {};
  return field.levels ? { value: text } : parse(text, field);
}

function beyond({ near_low, low, high, near_high }, value) {
  if (value >= near_low && value <= near_high) return null;
  if (near_high === 0) return "This model knows no mix that has any.";
  const side = value < low ? "below" : "above";
  return `${value} is far ${side} what this model knows: ${plain(low)} to ${plain(high)}.`;
}

function put(request, path, value) {
  // With no prototype, since a step may be the user's own name for a mix.
  const blank = (next) => (Number.isInteger(next) ? [] : Object.create(null));
  const within = path
    .slice(0, -1)
    .reduce((node, step, at) => (node[step] ??= blank(path[at + 1])), request);
  within[path.at(-1)] = value;
}

function at(request, path) {
  return path.reduce((node, step) => node?.[step], request);
}

/** What a fault of the service is about: a whole list, or else the first field under its path. */
export function fieldAt(sections, path) {
  if (path.length === 1 && sections.some(({ rows, name }) => rows && name === path[0])) {
    return { id: path[0] };
  }
  const fields = sections.flatMap((section) => section.fields ?? []);
  const under = (field) => path.every((step, at) => field.path?.[at] === step);
  return path.length ? fields.find(under) : undefined;
}
