// Verdicts against depth: a small log for each borehole, all to one scale.

import { html } from "../core/html.js";
import { shortened } from "../core/words.js";
import { badge, domainWords, Glyph, wordsFor } from "./badges.js";
import { d3 } from "./chart.js";
import { Paged } from "./table.js";

const PAGE_LOGS = 60;
const MOST_SAMPLES = 200; // in one log
const [TOP, LINE, LANE, TALLEST] = [32, 21, 26, 600]; // pixels
const [AXIS, STRIP, LABEL, LANES] = [28, 8, 88, 113]; // from the left, but for the strip's width
const [LONGEST_STRATUM, LETTER_WIDTH] = [14, 7.5];
const MARKS = { near: "*", outside: "†" };

const letter = (at) => String.fromCharCode(65 + at);

/** `holes` are an investigation's boreholes, and `results(row)` has each cement's for a sample. */
export function BoreholeLogs({ holes, cements, results, card }) {
  const samples = holes.flatMap((hole) => hole.samples);
  const height = Math.min(
    LINE * Math.max(1.8 * d3.max(holes, (hole) => hole.samples.length), 6),
    TALLEST,
  );
  const y = d3
    .scaleLinear([0, d3.max(samples, (sample) => sample.depth_m) || 1], [TOP, TOP + height])
    .nice(5);
  const domains = new Set(samples.flatMap(({ row }) => results(row).map(({ domain }) => domain)));
  const marks = Object.entries(MARKS).filter(([domain]) => domains.has(domain));
  const log = (hole) => html`<${Log} ...${{ hole, results, y }} />`;
  const draw = (page) => html`<div class="logs">${page.map(log)}</div>`;
  return html` <p class="legend">
      ${["groutable", "field_trial", "not_groutable"].map(badge)}
      ${marks.map(([domain, mark]) => html`<span>${mark} ${domainWords(domain, card)}</span>`)}
    </p>
    <p class="legend">
      ${cements.map((name, at) => html`<span><b>${letter(at)}</b> ${name}</span>`)}
    </p>
    <p class="hint">
      Depth to the top of each sample, m, and its stratum. A verdict is for that sample alone.
    </p>
    <${Paged} items=${holes} size=${PAGE_LOGS} noun="Boreholes" draw=${draw} />`;
}

function Log({ hole: { location, layers, samples }, results, y }) {
  const [deepest, bottom] = [y.domain()[1], y.range()[1]];
  const lanes = results(samples[0].row);
  const x = (lane) => LANES + LANE * lane;
  let line = -Infinity;
  // Samples that lie close together are listed apart, each with a leader to its true depth.
  const drawn = samples.slice(0, MOST_SAMPLES).map((sample) => {
    const { depth_m: depth, row } = sample;
    line = Math.max(line + LINE, depth == null ? bottom + LINE : y(depth));
    const own = results(row);
    const said = own.map(({ cement, verdict }) => `${cement ?? "Verdict"}: ${wordsFor(verdict)}`);
    const label = depth?.toFixed(2) ?? "none";
    const title = `${depth == null ? "No depth" : `${label} m`}, ${said.join(", ")}.`;
    const stratum = shortened(sample.stratum ?? "", LONGEST_STRATUM);
    return { depth, own, line, label, title, stratum, isMarked: sample.above_overburden };
  });
  const strataFrom = x(lanes.length) - 9;
  const leader = AXIS + (layers.length ? STRIP : 0);
  return html`<figure>
    <figcaption>${location ?? "No borehole given"}</figcaption>
    <svg
      width=${strataFrom + LETTER_WIDTH * d3.max(drawn, ({ stratum }) => stratum.length) + 4}
      height=${Math.max(line, bottom) + 14}
      role="img"
      aria-label=${drawn.map(({ title }) => title).join(" ")}
    >
      <g>
        ${layers
          .filter((layer) => layer.top_m < deepest)
          .map(
            ({ top_m: top, base_m: base, stratum, description }) =>
              html`<rect class="layer" x=${AXIS} y=${y(top)} width=${STRIP} height=${y(Math.min(base, deepest)) - y(top)}>
                <title>${top} to ${base} m: ${stratum} ${description}</title>
              </rect>`,
          )}
      </g>
      <path class="axis" d="M${AXIS} ${TOP}V${bottom}" />
      ${y.ticks(5).map(
        (depth) =>
          html` <path class="axis" d="M${AXIS - 4} ${y(depth)}h4" />
            <text class="tick" text-anchor="end" x=${AXIS - 7} y=${y(depth) + 4}>${depth}</text>`,
      )}
      ${lanes.map(
        ({ cement }, at) =>
          cement &&
          html`<text text-anchor="middle" font-weight="700" x=${x(at)} y="14">${letter(at)}</text>`,
      )}
      ${drawn.map(
        ({ depth, own, line, label, title, stratum, isMarked }) =>
          html`<g class="sample">
            <title>${title}</title>
            ${depth != null && html`<path class="axis" d="M${leader} ${y(depth)}H40L50 ${line}h2" />`}
            <text text-anchor="end" x=${LABEL} y=${line + 4}>${label}</text>
            ${isMarked && html`<text x=${LABEL + 2} y=${line + 4}>▲</text>`}
            ${own.map(
              ({ verdict, domain }, at) =>
                html`<${Glyph} code=${verdict} x=${x(at)} y=${line} />
                  <text x=${x(at) + 9} y=${line + 1}>${MARKS[domain]}</text>`,
            )}
            <text class="tick" x=${strataFrom} y=${line + 4}>${stratum}</text>
          </g>`,
      )}
    </svg>
    ${
      samples.length > drawn.length &&
      html`<p class="hint">${samples.length - drawn.length} more in the table</p>`
    }
  </figure>`;
}
