// The words of the forms. The service's own sentences are shown as they are, but for the names
// of fields in its remarks on how a file was read.

import { declared } from "./catalogue.js";

const UNITS = { "kg/m3": "kg/m³", "kg/cm2": "kg/cm²", m3: "m³", um: "µm", C: "°C", 1: "" };

export function unitOf({ unit }) {
  return UNITS[unit] ?? unit ?? "";
}

/** A label may go on, after a comma, to say what the variable includes. */
export function shortLabel({ label }) {
  return label.split(", ")[0];
}

export function described(variable) {
  return [shortLabel(variable), unitOf(variable)].filter(Boolean).join(", ");
}

export function variableOf(name, card) {
  return card?.inputs.find((input) => input.name === name) ?? declared(name);
}

/** Without its capital, unless it starts with an abbreviation such as SPT. */
export function midSentence(text) {
  return text.replace(/^[A-Z](?=[a-z])/, (first) => first.toLowerCase());
}

// A heading of the user's own, in quotes, or else a field's name.
const QUOTED_OR_FIELD = /"[^"]*"|\b[a-z][a-z0-9]*(?:_[a-z0-9]+)+\b/g;

/** A remark on a `reading`, with each of its fields called by its label. */
export function inPlainWords(remark, { fields }) {
  return remark.replace(QUOTED_OR_FIELD, (found, at) => {
    const field = fields.find(({ name }) => name === found);
    if (!field) return found;
    return at ? midSentence(shortLabel(field)) : shortLabel(field);
  });
}

export function shortened(text, longest) {
  return text.length > longest ? `${text.slice(0, longest)}…` : text;
}

/** With a capital and a full stop, which the service leaves off its errors. */
export function sentence(text) {
  return text
    .replace(/^[a-z](?=[a-z]*[\s:])/, (first) => first.toUpperCase())
    .replace(/([^.?])$/, "$1.");
}

/** A faulty cell of a file, under the user's own heading. */
export function rowFault({ row, tab, heading, message }) {
  const place = [tab && `tab ${tab}`, `row ${row}`, heading && `“${heading}”`].filter(Boolean);
  return sentence(`${place.join(", ")}: ${message}`);
}
