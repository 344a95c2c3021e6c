// A screen's file: taking it, and asking the service how it reads.
//
// `state.file` holds the browser's `source`; a `layout` to send with it, if any; what the user has
// `said` on top of that, as options of the API; the file as it was `before` the last change; and a
// `version` that changes with any of these. Answers are `recalled` if they were given for an earlier
// file, and are sought once `forName` of each set of headings. `state.reading` holds the service's
// inspection.

import { batch } from "@preact/signals";
import { ask, Refusal } from "../core/api.js";
import { go, route } from "../core/session.js";
import { keptFor } from "../layout/kept.js";
import { earlierAnswers, rememberAnswers } from "../layout/unsaved.js";
import { formState } from "./state.js";

const MAX_MIB = 64; // the service's limit, which it enforces by closing the connection
const OTHER_TASK = {
  strength: "This file is about soils and grouts, not concrete.",
  groutability: "This file is about concrete, not soils and grouts.",
};
let version = 0;

export function take(state, [source, ...others], said = []) {
  if (!source) return;
  state.reading.value = null;
  const several = others.length > 0;
  const unread = { firstName: undefined, forName: null, recalled: false };
  revise(state, { source, several, said, layout: null, before: null, ...unread });
}

export function revise(state, changes) {
  batch(() => {
    state.file.value = { ...state.file.peek(), ...changes, version: ++version };
    state.due.value = true;
  });
}

/** Read afresh for every request, so that a file that has since been saved is never stale. */
async function bytesOf(file) {
  if (!file) throw Refusal.of("Choose a file, or drop one on this page.");
  if (file.several) throw Refusal.of("Drop one file at a time.");
  if (file.source.size > MAX_MIB * 2 ** 20) {
    throw Refusal.of(`The file is larger than ${MAX_MIB} MiB; split it.`);
  }
  const bytes = await file.source.arrayBuffer().catch(() => {
    throw Refusal.of(
      `${file.source.name} has changed or moved since it was chosen. Choose it again.`,
    );
  });
  return new Blob([bytes]);
}

function withLayout(bytes, layout) {
  if (!layout) return bytes;
  const form = new FormData();
  form.append("layout", JSON.stringify(layout));
  form.append("file", bytes);
  return form;
}

/** The user's answers, and then the screen's own options, which therefore win. */
function queryOf(said, own = {}) {
  const query = { ...own };
  for (const [option, answers] of Map.groupBy(said, ({ option }) => option)) {
    query[option] = [...answers.map(({ value }) => value), ...(own[option] ?? [])];
  }
  return query;
}

/** The `file` with any earlier answers that fit it, as one change to undo, and its `reading`. */
async function withEarlierAnswers(file, reading, purpose, inspect) {
  const { name, ...answers } = earlierAnswers(reading, file, purpose) ?? {};
  if (!name) return null;
  const again = await inspect(answers.layout, answers.said).catch((error) => {
    if (error.status !== 422) throw error;
  });
  const isNoWorse = again && (again.ok || again.questions.length > 0 || !reading.ok);
  if (!isNoWorse || again.layout_name !== name) return null;
  const recalled = { ...file, ...answers, forName: name, recalled: true, before: file };
  return { file: recalled, reading: again };
}

/**
 * The file's `name`, the `body` and the `query` that read it as the user said, and the service's
 * `reading`, which is also kept in `state`. It is refused if it cannot be read, and a file for the
 * other task moves to the screen named `elsewhere`.
 */
export async function readFile(state, { task, purpose, elsewhere, query: own, signal }) {
  const screen = route.peek();
  let file = state.file.peek();
  const bytes = await bytesOf(file);
  async function inspect(layout, said = file.said) {
    const options = { query: { ...queryOf(said, own), purpose }, signal };
    const found = await ask(`tables/${task}/inspect`, withLayout(bytes, layout), options);
    if (state.file.peek().version === file.version) return found;
    throw new DOMException("The file was replaced.", "AbortError");
  }
  let reading = await inspect(file.layout);
  if (file.firstName === undefined) {
    // The service tries the layouts in its store. One in this browser has to be sent.
    const firstName = reading.columns.length ? reading.layout_name : null;
    const kept = keptFor(firstName);
    const again = kept && (await inspect(kept));
    if (again?.layout) reading = again;
    file = state.file.value = { ...file, firstName, layout: again?.layout ? kept : file.layout };
  }
  let earlier;
  if (reading.layout && reading.layout_name !== file.forName) {
    file = { ...file, forName: reading.layout_name };
    earlier = await withEarlierAnswers(file, reading, purpose, inspect);
    if (earlier) ({ file, reading } = earlier);
    state.file.value = file;
  }
  const isChanged = state.reading.peek() && state.reading.peek().version !== file.version;
  if (reading.layout && isChanged && !earlier) rememberAnswers(reading, file, purpose);
  const query = queryOf(file.said, own);
  // A change that stops the reading before its layout leaves the sheet in view, to take it back.
  const last = !reading.layout && file.before && state.reading.peek();
  const ofTheForm = (own?.set ?? []).map((setting) => setting.split("=")[0]);
  state.reading.value = last
    ? { ...last, ok: false, questions: reading.questions, records: [] }
    : { ...reading, purpose, ofTheForm, version: file.version };
  if (reading.ok) {
    return { name: file.source.name, body: withLayout(bytes, file.layout), query, reading };
  }
  if (
    reading.task &&
    reading.task !== task &&
    file.said.every(({ option }) => option === "sheet")
  ) {
    // Another of its tabs may well be for this task.
    if (reading.tabs.length > 1 && !query.sheet) throw Refusal.of("Choose a tab of the workbook.");
    // Whoever has gone to another screen meanwhile is not fetched away from it.
    state.reading.value = { ...state.reading.peek(), questions: [] };
    if (!elsewhere || route.peek() !== screen) throw Refusal.of(OTHER_TASK[task]);
    state.file.value = state.reading.value = null;
    take(formState(elsewhere), [file.source], file.said);
    go(elsewhere);
  }
  const why = reading.questions.length ? "Answer the questions about the sheet." : reading.error;
  throw Object.assign(Refusal.of(why), { missing: reading.missing });
}

export function stem(name) {
  return name.replace(/\.\w+$/, "");
}
