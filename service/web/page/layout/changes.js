// The ways in which the user corrects how a file is read. Each has the file inspected again.

import { revise } from "../forms/files.js";
import { ownPart } from "./kept.js";

// These move the header, by whose headings a layout is found, so the layout is suggested afresh.
const FRAME = /^(range|header_rows|records|encoding|separator|quoted)=/;
const isOfFrame = ({ option, value }) =>
  option === "sheet" || (option === "read" && FRAME.test(value));

const keyOf = (value) => value.slice(0, value.lastIndexOf("="));

/** What an answer is about, where a later one replaces it. */
function subjectOf({ option, value }) {
  if (option === "factor") return `column ${value}`;
  if (option === "sheet") return option;
  return option === "read" && !FRAME.test(value) ? value : `${option} ${keyOf(value)}`;
}

function change(state, changes) {
  revise(state, { ...changes, before: state.file.peek() });
}

export function undo(state) {
  revise(state, state.file.peek().before);
}

/** An `answer` is an `option` of the API and its `value`, as a question offers them. */
export function say(state, answer) {
  const others = state.file.peek().said.filter((one) => subjectOf(one) !== subjectOf(answer));
  if (isOfFrame(answer)) {
    change(state, { layout: null, said: [...others.filter(isOfFrame), answer], recalled: false });
  } else change(state, { said: [...others, answer] });
}

export function replaceLayout(state, layout) {
  change(state, { layout, said: [], recalled: false });
}

/** `part` with `revised(column)` for each of its columns, and those of its tab of mixes. */
function withColumns(part, revised) {
  const mixes = part.mixes && withColumns(part.mixes, revised);
  return { ...part, columns: part.columns?.map(revised), mixes };
}

/**
 * Changes the document itself, by `edited(layout)`. The service takes a layout that is sent to it
 * as the user's word, so each column that is still in question goes back open.
 */
export function edit(state, edited, heading) {
  const [file, reading] = [state.file.peek(), state.reading.peek()];
  const isCurrent = reading.version === file.version;
  const asked = reading.questions.map((one) => one.heading).filter((one) => one !== heading);
  const completed = withColumns(ownPart(reading.layout, reading), (column) =>
    asked.includes(column.heading) ? { heading: column.heading } : column,
  );
  const isStillNeeded = (answer) =>
    isOfFrame(answer) ||
    answer.option === "factor" ||
    answer.value === "tabs=all" ||
    (answer.option === "column" && asked.includes(keyOf(answer.value)));
  change(state, {
    layout: edited(isCurrent ? completed : (file.layout ?? completed)),
    said: isCurrent ? file.said.filter(isStillNeeded) : file.said,
  });
}

export function editLayout(state, changes) {
  edit(state, (layout) => ({ ...layout, ...changes }));
}

export function editColumn(state, heading, changes) {
  // The service never lets a choice that was made for training hide a result from acceptance.
  const answered = state.reading.peek().purpose === "train" ? "training" : "site";
  const revised = (column) =>
    column.heading === heading ? { ...column, ...changes, answered } : column;
  edit(state, (layout) => withColumns(layout, revised), heading);
}

/** Replaces any rule for rows with the same text. */
export function editRule(state, rule) {
  edit(state, (layout) => {
    const others = (layout.leave_out ?? []).filter(({ text }) => text !== rule.text);
    return { ...layout, leave_out: [...others, rule] };
  });
}
