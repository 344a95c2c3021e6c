// Every stored model with its held-out results, to read, try, activate or roll back to.

import { get, send } from "../core/api.js";
import { html } from "../core/html.js";
import { cardOf, served } from "../core/models.js";
import { sentence } from "../core/words.js";
import { Action, save } from "../parts/action.js";
import { useLoaded } from "../parts/loaded.js";
import { ActivateButton, ReportButton, TryButton } from "../parts/model-actions.js";
import { basisWords, qualityWords, standing } from "../parts/model-quality.js";
import { Paged } from "../parts/table.js";

const PAGE_MODELS = 10;
const TASKS = { strength: "Concrete", groutability: "Grouting" };

const when = (time) =>
  new Date(time).toLocaleString("en-GB", { dateStyle: "medium", timeStyle: "short" });

/** With every card, so that no button moves as the cards arrive one by one. */
async function loadListing() {
  const listing = await get("models");
  const withCard = async (model) => ({ ...model, card: await cardOf(model.id) });
  return { ...listing, models: await Promise.all(listing.models.map(withCard)) };
}

export function Models() {
  const { value: listing, error } = useLoaded(loadListing, [served.value]);
  if (!listing) return error && html`<p class="refusal">${sentence(error.message)}</p>`;
  const newestFirst = listing.models.toSorted((a, b) =>
    (b.stored_at ?? "").localeCompare(a.stored_at ?? ""),
  );
  const draw = (page) =>
    page.map(
      (model) =>
        html`<${Model} key=${model.id} model=${model} activations=${listing.activations} />`,
    );
  return html` ${listing.faults.map((fault) => html`<p class="refusal">${sentence(fault)}</p>`)}
  ${Object.entries(TASKS).map(
    ([task, heading]) =>
      html`<section class="panel stored" aria-label=${heading}>
        <h2>${heading}</h2>
        <${Paged}
          items=${newestFirst.filter((model) => model.task === task)}
          size=${PAGE_MODELS}
          noun="Models"
          draw=${draw}
        />
      </section>`,
  )}`;
}

function Model({ model, activations }) {
  const { card } = model;
  const activated = activations.findLast((activation) => activation.model === model.id);
  const rows = async () =>
    save(await (await send(`models/${model.id}/rows`)).blob(), `${model.id}.csv`);
  return html`<article class="model ${standing(card)}" aria-label=${model.id}>
    <div class="bar">
      <strong
        >${basisWords(card)} ${model.active && html`<span class="active">Active</span>`}</strong
      >
      <code>${model.id}</code>
    </div>
    <p>
      ${qualityWords(card)} Made by groutwall ${card.libraries.groutwall}.
      ${model.stored_at && `Stored ${when(model.stored_at)}.`}
      ${activated && `Last activated ${when(activated.time)}.`}
    </p>
    <div class="actions links">
      <${ActivateButton} card=${card} words=${activated ? "Roll back to it" : "Activate"} />
      <${TryButton} card=${card} />
      ${model.has_report && html`<${ReportButton} card=${card} />`}
      ${model.has_rows && html`<${Action} run=${rows}>Download its rows<//>`}
    </div>
  </article>`;
}
