// Which cement, for which ground: each stratum's samples, counted by each cement's verdict.

import { html } from "../core/html.js";
import { shortened } from "../core/words.js";
import { badge } from "./badges.js";
import { Paged, Table } from "./table.js";

const PAGE_STRATA = 20;
const LONGEST_EXAMPLE = 70;
const VERDICTS = ["groutable", "field_trial", "not_groutable"];

function Shares({ counts, stratum: { samples, in_error: error } }) {
  const all = { ...counts, error };
  return [...VERDICTS, "error"]
    .filter((code) => all[code])
    .map((code) => html`<div class="share">${badge(code)} ${all[code]} of ${samples}</div>`);
}

export function Strata({ investigation: { strata, verdicts } }) {
  const unnamed = strata[0]?.stratum ? "No stratum given" : "All samples";
  const name = ({ stratum, meaning, example, above_overburden: marked }) =>
    html`<strong>${stratum ?? unnamed}</strong> ${meaning} ${marked > 0 && html`<span class="share">(${marked} ▲)</span>`}
    ${example && html`<div class="hint">Such as: ${shortened(example, LONGEST_EXAMPLE)}</div>`}`;
  const columns = [
    { heading: "Stratum", cell: name },
    ...verdicts.map(({ cement }, at) => ({
      heading: cement ?? "Verdict",
      cell: (stratum) => html`<${Shares} counts=${stratum.verdicts[at]} stratum=${stratum} />`,
    })),
  ];
  const draw = (rows) => html`<${Table} stacked label="Each stratum" ...${{ columns, rows }} />`;
  return html`<h2>Each stratum</h2>
    <p class="hint">A share of the samples is not a share of the ground.</p>
    <${Paged} items=${strata} size=${PAGE_STRATA} noun="Strata" draw=${draw} />`;
}
