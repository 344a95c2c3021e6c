// Which model answers, what it rests on, and how good it is. It follows the service by itself.

import { html } from "../core/html.js";
import { activeCard, cardInUse, served, tryModel } from "../core/models.js";
import { inExample } from "../core/session.js";
import { sentence } from "../core/words.js";
import { ReportButton } from "./model-actions.js";
import { basisWords, errorWords, standing } from "./model-quality.js";

export function Banner({ task }) {
  const card = cardInUse(task);
  const trying = card.id !== activeCard(task).id;
  const { models, faults } = served.value;
  // A fault is listed under its task, unless it is of the whole store.
  const warnings = Object.entries(faults)
    .filter(([name]) => name === task || !(name in models))
    .map(([name, fault]) =>
      sentence(name === task ? `This is the last good model: ${fault}` : fault),
    );
  return html`<aside
    class="model ${standing(card)} ${warnings.length ? "poor" : ""}"
    aria-label="Model"
  >
    <div class="bar">
      <strong>${basisWords(card)}</strong>
      <div class="actions links">
        <span>${trying ? "In this tab only:" : "Active:"} <code>${card.id}</code></span>
        ${card.basis === "site_data" && html`<${ReportButton} card=${card} />`}
        ${
          trying &&
          !inExample.value &&
          html`<button onClick=${() => tryModel(task, "")}>Stop trying it</button>`
        }
      </div>
    </div>
    <p>
      ${errorWords(card)}
      ${[...card.standing.doubts, ...card.notes].map(({ message }) => sentence(message)).join(" ")}
    </p>
    ${warnings.map((warning) => html`<p role="alert"><strong>${warning}</strong></p>`)}
  </aside>`;
}
