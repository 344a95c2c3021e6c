// Answers about a sheet that were not saved. They last as long as the tab, for a corrected file or
// another with the same headings. Each set is known by the service's `name` for those headings.

import { kept, perWorkspace } from "../core/session.js";

const lists = perWorkspace((name) => kept(name, []));
const unsaved = () => lists("unsaved-answers");

// Patterns of `option:value`. A tab, a last row and the form of the bytes are one file's alone.
const OF_THE_FILE = /^(sheet:|read:(encoding=|separator=|quoted=|range=.*:.*\d))/;
const OF_THE_HEADER = /^read:(range|header_rows|records)=/;
// Another file of these headings may be of another day, panel or size of cube.
const OF_THE_VALUES = /^(set:|read:(year|decimal_mark)=)/;
// A column that training had no use for may hold a result that acceptance must judge.
const OF_THE_PURPOSE = /^(factor:|column:.*=(ignore|label)$)/;

const is = (pattern) => (answer) => pattern.test(`${answer.option}:${answer.value}`);
const allBut = (pattern, said) => said.filter((answer) => !is(pattern)(answer));

/** Where the user pointed out the header, the file is first read under other headings. */
function isFor(entry, name, firstName) {
  const wasPointedOut = entry.layout || entry.said.some(is(OF_THE_HEADER));
  return entry.name === name || (wasPointedOut && firstName && entry.firstName === firstName);
}

export function forgetAnswers({ layout_name: name }, { firstName }) {
  const entries = unsaved().peek();
  unsaved().value = entries.filter((entry) => !isFor(entry, name, firstName));
}

/** In place of any earlier answers, so that one that was taken back does not return. */
export function rememberAnswers(reading, file, purpose) {
  forgetAnswers(reading, file);
  const said = allBut(OF_THE_FILE, file.said);
  // With no header, nothing shows that another sheet has its columns in the same order.
  if (!file.before || !(said.length || file.layout) || reading.layout.header_rows === 0) return;
  const { tab, encoding, separator, quoted, decimal_mark, ...stated } = file.layout ?? {};
  const layout = file.layout && { ...stated, range: reading.lasting_layout.range };
  const [name, { firstName, source }] = [reading.layout_name, file];
  const entry = { name, firstName, fileName: source.name, purpose, layout, said };
  unsaved().value = [...unsaved().peek(), entry];
}

/** The `layout` and what was `said`, which hold only if they find the headings of this `name`. */
export function earlierAnswers({ layout_name: name }, file, purpose) {
  const firstName = file.said.length ? null : file.firstName;
  const entries = unsaved().peek();
  const entry = entries.findLast((one) => isFor(one, name, firstName));
  if (!entry) return null;
  let { layout, said } = entry;
  if (entry.purpose !== purpose) said = allBut(OF_THE_PURPOSE, said);
  if (entry.fileName !== file.source.name) {
    said = allBut(OF_THE_VALUES, said);
    layout &&= {
      ...layout,
      columns: layout.columns?.map(({ year, ...column }) => column),
      fixed: layout.fixed?.filter(({ source = "value" }) => source !== "value"),
    };
  }
  if (!layout && !said.length) return null;
  return { name: entry.name, layout: layout ?? file.layout, said: [...said, ...file.said] };
}
