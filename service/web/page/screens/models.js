// Every stored model with the service's judgement of it, to read, try, activate or roll back to.

import { get, send } from "../core/api.js";
import { html } from "../core/html.js";
import { cardOf, served } from "../core/models.js";
import { sentence } from "../core/words.js";
import { Action, save } from "../parts/action.js";
import { useJobs } from "../parts/job.js";
import { KeepsFocus } from "../parts/keeps-focus.js";
import { useLoaded } from "../parts/loaded.js";
import { ActivateButton, ReportButton, TryButton } from "../parts/model-actions.js";
import { Activations, LatestJobs, when } from "../parts/model-history.js";
import { basisWords, errorWords, Findings, standing } from "../parts/model-quality.js";
import { Notes } from "../parts/notes.js";
import { Paged } from "../parts/table.js";

const PAGE_MODELS = 10;
const TASKS = { strength: "Concrete", groutability: "Grouting" };

/** With every card, so that no button moves as the cards arrive one by one. */
async function loadListing() {
  const listing = await get("models");
  const withCard = async (model) => ({ ...model, card: await cardOf(model.id) });
  return { ...listing, models: await Promise.all(listing.models.map(withCard)) };
}

export function Models() {
  const { jobs, pending } = useJobs();
  const newest = jobs.find((job) => job.model_id)?.id;
  const { value: listing, error } = useLoaded(loadListing, [served.value, newest]);
  if (!listing || pending) return error && html`<p class="refusal">${sentence(error.message)}</p>`;
  // A starter was never stored, and goes by its release.
  const age = (model) => `${model.stored_at ?? "0"} ${model.card.libraries.groutwall}`;
  const newestFirst = listing.models.toSorted((a, b) =>
    age(b).localeCompare(age(a), "en", { numeric: true }),
  );
  const draw = (page) =>
    page.map((model) => html`<${Model} key=${model.id} model=${model} listing=${listing} />`);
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
        <${Activations} task=${task} listing=${listing} />
        <${LatestJobs} task=${task} jobs=${jobs} />
      </section>`,
  )}`;
}

/** A roll-back is to a model that has been active, and is older than the one that is. */
function isRollBack(model, { activations, models }) {
  const active = models.find(({ id }) => id === model.judged_against);
  const wasActive = activations.some((activation) => activation.model === model.id);
  return wasActive && (model.stored_at ?? "") < (active.stored_at ?? "");
}

function Model({ model, listing }) {
  const { card } = model;
  const rows = async () =>
    save(await (await send(`models/${model.id}/rows`)).blob(), `${model.id}.csv`);
  const origin = [
    model.file_name && `From ${model.file_name}.`,
    model.added_to && `Added to ${model.added_to}.`,
    model.stored_at && `Stored ${when(model.stored_at)}.`,
    `Made by groutwall ${card.libraries.groutwall}.`,
  ];
  return html`<${KeepsFocus} as="article" class="model ${standing(card)}" aria-label=${model.id}>
    <div class="bar">
      <h3>${basisWords(card)} ${model.active && html`<span class="active">Active</span>`}</h3>
      <code>${model.id}</code>
    </div>
    <p>${origin.filter(Boolean).join(" ")}</p>
    <p>${errorWords(card)}</p>
    <${Findings} ...${model} />
    ${
      model.comparisons.length > 0 &&
      html`<details>
        <summary>Compared with the active model</summary>
        <${Notes} notes=${model.comparisons} label="Comparisons" />
      </details>`
    }
    <div class="actions">
      <${ActivateButton}
        card=${card}
        replacing=${model.judged_against}
        words=${isRollBack(model, listing) ? "Roll back to it" : "Activate"}
      />
      <${TryButton} card=${card} />
      ${model.has_report && html`<${ReportButton} card=${card} />`}
      ${model.has_rows && html`<${Action} run=${rows}>Download its rows<//>`}
    </div>
  <//>`;
}
