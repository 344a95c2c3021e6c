// The API's names and messages in the words of the forms.

import { declared, formulaName } from "./catalogue.js";

const NAME = /\b[a-z]\w*_\w+/g;
const UNITS = { "kg/m3": "kg/m³", m3: "m³", um: "µm", C: "°C", 1: "" };
// What the service works out from the inputs, and names in its notes.
const DERIVED = { water_binder_ratio: "The water/binder ratio", volume_m3: "The volume in m³" };

// Training words its advice for the command line. These are the page's controls for each option.
const OPTIONS = [
  [/--add\b/g, "“Also use the active model's rows”"],
  [/--replace\b/g, "“Replace results that the file corrects”"],
  [/--column HEADING=ignore/g, "“Ignore it”"],
  [/--factor ("[^"]*")/g, "$1 read as “A factor to learn from”"],
];

const ofFiles = new Map(); // fields that only a file has, such as the date of casting

export function learnLabels(fields) {
  for (const field of fields) ofFiles.set(field.name, field);
}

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

/** The names of variables in a message. */
export function namesIn(message) {
  return message.match(NAME) ?? [];
}

/** One of the service's messages as a sentence, with variables named as the forms name them. */
export function worded(message, card) {
  function inWords(name, at) {
    const variable = variableOf(name, card) ?? ofFiles.get(name);
    const label = DERIVED[name] ?? (variable && shortLabel(variable));
    const before = message.slice(0, at);
    if (!label || /["“]$/.test(before)) return name; // in quotes it is the user's own heading
    return /(^|\. )$/.test(before) ? label : midSentence(label);
  }
  const named = message.replace(NAME, inWords).replace(/\w+/g, (key) => formulaName(key) ?? key);
  const advised = OPTIONS.reduce((text, [option, words]) => text.replace(option, words), named);
  return sentence(advised.replace(/\bm3\b/g, "m³"));
}

/** Without its capital, unless it starts with an abbreviation such as SPT. */
export function midSentence(text) {
  return text.replace(/^[A-Z](?=[a-z])/, (first) => first.toLowerCase());
}

export function shortened(text, longest) {
  return text.length > longest ? `${text.slice(0, longest)}…` : text;
}

export function sentence(text) {
  return text
    .replace(/^[a-z](?=[a-z]*[\s:])/, (first) => first.toUpperCase())
    .replace(/([^.?])$/, "$1.");
}
