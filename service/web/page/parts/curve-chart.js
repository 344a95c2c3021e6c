// A property against age, with its interval, its limits and any breaks.

import { html } from "../core/html.js";
import { percent, plain } from "../core/numbers.js";
import { described } from "../core/words.js";
import { domainWords } from "./badges.js";
import { Chart, Plot } from "./chart.js";

const USUAL_AGES = [28, 7, 90, 3, 180, 14, 56, 1, 365, 1825, 3650]; // labelled in this priority
const LABEL_GAP = 36; // pixels
const MARGIN = 56;

/** `points` have an `age` and a property's result. Only those with an estimate are drawn. */
export function CurveChart({ property, points, age, limits = {}, breaks = [], confidence, card }) {
  const drawn = points.filter((point) => point.predicted != null);
  const inside = drawn.map((point) => (point.domain === "inside" ? point : { age: point.age }));
  const asked = drawn.filter((point) => point.age === age);
  const ends = Object.entries(limits).map(([end, value]) => ({ end, value }));
  const ages = [...drawn.map((point) => point.age), ...breaks.map((found) => found.age_days)];
  const domain = [Math.min(...ages) / 1.08, Math.max(...ages) * 1.08];
  const band = { x: "age", y1: "lower", y2: "upper", fill: "var(--chart)", fillOpacity: 0.13 };
  const line = { x: "age", y: "predicted", stroke: "var(--accent)", strokeWidth: 2 };
  // A property whose range spans many decades, such as permeability, is read on a log scale.
  const decades = property.low > 0 && property.high / property.low > 1e6;
  const options = (width) => ({
    marginLeft: MARGIN,
    x: { type: "log", domain },
    y: {
      label: described(property),
      grid: true,
      nice: true,
      insetTop: 10,
      ...(decades ? { type: "log", tickFormat: ".0e" } : { zero: true, ticks: 6 }),
    },
    marks: [
      Plot.axisX(spaced([age, ...USUAL_AGES], domain, width - MARGIN), {
        text: plain,
        label: "Age, days (log scale)",
        labelAnchor: "center",
      }),
      Plot.areaY(drawn, band),
      Plot.areaY(inside, band),
      Plot.line(drawn, { ...line, strokeDasharray: "4 5" }),
      Plot.line(inside, line),
      Plot.ruleY(ends, {
        y: "value",
        stroke: "var(--good)",
        strokeDasharray: "2 3",
        className: "limits",
      }),
      Plot.text(ends, {
        y: "value",
        text: ({ end, value }) => `${end} ${value}`,
        frameAnchor: "left",
        dx: 4,
        dy: -8,
        fill: "var(--good)",
        stroke: "#fff", // a halo, since the curve may pass behind
        fontWeight: 600,
      }),
      Plot.ruleX(asked, {
        x: "age",
        y1: "lower",
        y2: "upper",
        stroke: "var(--accent)",
        marker: "tick",
      }),
      Plot.dot(asked, {
        x: "age",
        y: "predicted",
        r: 4.5,
        fill: "var(--accent)",
        className: "asked",
      }),
      Plot.dot(breaks, {
        x: "age_days",
        y: "strength_mpa",
        r: 5,
        symbol: "diamond2",
        fill: "white",
        stroke: "var(--ink)",
        className: "breaks",
      }),
    ],
  });
  const legend = {
    line: "Estimate",
    dashed: drawn.some((point) => point.domain !== "inside") && domainWords("near", card),
    band: `${percent(confidence)} interval`,
    limit: ends.length > 0 && `Limit at ${plain(age)} days`,
    diamond: breaks.length > 0 && "Break",
  };
  return html`<${Chart}
    label="${property.label} against age"
    options=${options}
    legend=${legend}
  />`;
}

/** Those of `ages` that fit on a log axis, each giving way to the ones before it. */
function spaced(ages, [first, last], pixels) {
  const gap = (a, b) => (pixels * Math.abs(Math.log(a / b))) / Math.log(last / first);
  const kept = [];
  for (const age of ages.filter((age) => age >= first && age <= last)) {
    if (kept.every((other) => gap(age, other) > LABEL_GAP)) kept.push(age);
  }
  return kept;
}
