// A training job: its progress, and then the new model beside the active one.

import { useLayoutEffect, useState } from "preact/hooks";
import { get, send } from "../core/api.js";
import { html } from "../core/html.js";
import { activeCard, cardInUse, cardOf, isSimulated } from "../core/models.js";
import { sentence } from "../core/words.js";
import { Action } from "./action.js";
import { ActivateButton, ReportButton, TryButton } from "./model-actions.js";
import { basisWords, heldOutResults } from "./model-quality.js";
import { Notes } from "./notes.js";
import { Table } from "./table.js";

const POLL_MS = 500;

/**
 * Follows the `job` with this id, which has its model's `card` once it has one. It is `pending`
 * until the service has first answered, and there is no job if the service has forgotten it.
 */
export function useJob(id) {
  const [known, setKnown] = useState({});
  useLayoutEffect(() => {
    let timer;
    const controller = new AbortController();
    const show = (job) => controller.signal.aborted || setKnown({ id, job });
    async function poll() {
      try {
        const now = await get(`models/jobs/${id}`, { signal: controller.signal });
        show({ ...now, card: now.model_id && (await cardOf(now.model_id)) });
        if (now.status !== "running") return;
      } catch (error) {
        if (error.status < 500) return show(null); // but a job that is out of reach may still run
      }
      if (!controller.signal.aborted) timer = setTimeout(poll, POLL_MS);
    }
    if (id) poll();
    return () => {
      controller.abort();
      clearTimeout(timer);
    };
  }, [id]);
  return known.id === id ? known : { pending: Boolean(id) };
}

export function Progress({ job }) {
  const cancel = () => send(`models/jobs/${job.id}`, { method: "DELETE", admin: true });
  return html` <h2>Training</h2>
    <progress aria-label="Training" />
    <p role="status">${sentence(job.progress.at(-1) ?? "Starting")}</p>
    <p class="hint">
      The active model goes on answering meanwhile. You can leave this screen and come back.
    </p>
    <div class="actions"><${Action} run=${cancel}>Cancel training<//></div>`;
}

export function NewModel({ job: { card, summary, judgement }, children }) {
  const active = activeCard(card.task);
  const { objections, cautions, comparisons } = judgement;
  const cautious = objections.length + cautions.length > 0;
  const state =
    active.id === card.id
      ? "is now the active one"
      : cardInUse(card.task).id === card.id
        ? "answers in this tab only"
        : "is stored, and is not active";
  return html` <h2 aria-live="polite">The new model ${state}</h2>
    ${objections.map(({ message }) => html`<p class="refusal">${sentence(message)}</p>`)}
    <${Comparison}
      cards=${
        active.id === card.id
          ? { "New model": card }
          : { "New model": card, "Active model": active }
      }
    />
    <${Notes} notes=${[...cautions, ...comparisons]} card=${card} label="Before you activate" />
    <div class="actions">
      <${ActivateButton} card=${card} primary=${!cautious} />
      <${TryButton} card=${card} primary=${isSimulated(card)} />
      <${ReportButton} card=${card} />
      ${children}
    </div>
    <h2>What training found</h2>
    <${Notes}
      notes=${summary.map((message) => ({ message }))}
      card=${card}
      label="What training found"
    />`;
}

function Comparison({ cards }) {
  const predicted = new Set(
    Object.values(cards).flatMap((card) => Object.keys(heldOutResults(card))),
  );
  const rows = [
    ["Rests on", basisWords],
    ...[...predicted].map((label) => [
      label,
      (card) => heldOutResults(card)[label] ?? "Never measured",
    ]),
    ["Id", ({ id }) => html`<code>${id}</code>`],
  ];
  const columns = [
    { heading: "Held out of training", cell: ([label]) => label },
    ...Object.entries(cards).map(([heading, card]) => ({
      heading,
      cell: ([, cell]) => cell(card),
    })),
  ];
  return html`<${Table} stacked label="Comparison" columns=${columns} rows=${rows} />`;
}
