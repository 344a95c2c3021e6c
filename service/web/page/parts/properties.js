// Each property of one mix: its estimate and interval beside its limits.

import { html } from "../core/html.js";
import { figure, limitWords, percent, span } from "../core/numbers.js";
import { limitsOf, resultOf } from "../forms/concrete.js";
import { Named } from "../forms/controls.js";
import { badge, domainTag } from "./badges.js";
import { Table } from "./table.js";

/** `document` is the specification that `point` was judged by, if any. */
export function Properties({ properties, point, document, confidence }) {
  const rows = properties.map((property) => ({ property, ...resultOf(point, property.name) }));
  const columns = [
    { heading: "Property", cell: ({ property }) => html`<${Named} variable=${property} />` },
    document && { heading: "Verdict", cell: ({ conformity }) => badge(conformity) },
    {
      heading: "Estimate",
      number: true,
      cell: ({ predicted }) => html`<strong>${figure(predicted)}</strong>`,
    },
    {
      heading: `${percent(confidence)} interval`,
      number: true,
      cell: ({ lower, upper }) => span(lower, upper),
    },
    document && {
      heading: "Limits",
      number: true,
      cell: ({ property }) => limitWords(limitsOf(document, property.name)),
    },
    rows.some(({ domain }) => domain !== "inside") && {
      heading: "Domain",
      cell: ({ domain }) => domainTag(domain),
    },
  ];
  return html`<${Table} stacked label="Properties" columns=${columns} rows=${rows} />`;
}
