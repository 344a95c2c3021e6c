// A training job: its progress, and then its model beside the active one, or why there is none.

import { useLayoutEffect, useState } from "preact/hooks";
import { get, send } from "../core/api.js";
import { declared } from "../core/catalogue.js";
import { html } from "../core/html.js";
import { activeCard, cardInUse, cardOf, isSimulated, served } from "../core/models.js";
import { count, plain } from "../core/numbers.js";
import { inExample } from "../core/session.js";
import { sentence, shortLabel, unitOf } from "../core/words.js";
import { Action } from "./action.js";
import { ActivateButton, AddAgainButton, ReportButton, TryButton } from "./model-actions.js";
import { fileOf, when } from "./model-history.js";
import { basisWords, Findings, heldOutResults } from "./model-quality.js";
import { Notes } from "./notes.js";
import { Paged, Table } from "./table.js";

const [RUNNING_POLL_MS, IDLE_POLL_MS] = [500, 3000];
const PAGE_CLASHES = 10;

/**
 * Follows the latest `jobs`, and among them the `job` with this id, which has its model's `card`
 * if that is in the store. All is `pending` until the service has answered for this id.
 */
export function useJobs(id) {
  const [known, setKnown] = useState();
  useLayoutEffect(() => {
    let timer;
    const controller = new AbortController();
    const { signal } = controller;
    async function poll() {
      let wait = IDLE_POLL_MS;
      try {
        const { jobs } = await get("models/jobs", { signal });
        const job = jobs.find((one) => one.id === id);
        const card = job?.model_id && (await cardOf(job.model_id).catch(unlessGone));
        if (jobs[0]?.status === "running") wait = RUNNING_POLL_MS;
        if (!signal.aborted) setKnown({ id, jobs, job: job && { ...job, card } });
      } catch (error) {
        // A service that is out of reach may come back, and its job may still be running.
        if (error.status < 500 && !signal.aborted) return setKnown({ id, jobs: [] });
      }
      if (!signal.aborted) timer = setTimeout(poll, wait);
    }
    poll();
    return () => {
      controller.abort();
      clearTimeout(timer);
    };
  }, [id, served.value]); // a job's judgement is against the model that is active now
  if (known && (known.id === id || !id)) return { ...known, job: id && known.job };
  return { jobs: known?.jobs ?? [], pending: true };
}

function unlessGone(error) {
  if (![404, 409].includes(error.status)) throw error; // unknown, or damaged
}

function Origin({ job }) {
  return html`<p class="hint">
    From ${fileOf(job)}${job.add && ", added to the rows of the model then active"}. Started
    ${when(job.started)}.
  </p>`;
}

export function Progress({ job, children }) {
  const cancel = () => send(`models/jobs/${job.id}`, { method: "DELETE", admin: true });
  return html` <h2>Training</h2>
    <${Origin} job=${job} />
    <progress aria-label="Training" />
    <p role="status">${sentence(job.progress.at(-1) ?? "Starting")}</p>
    <p class="hint">
      The active model goes on answering meanwhile. You can close this tab, and find the job here
      later.
    </p>
    <div class="actions"><${Action} run=${cancel}>Cancel training<//>${children}</div>`;
}

/** `replace` trains again with the file's results in place of those that it contradicts. */
export function Failure({ job, replace }) {
  const heading = html`<h2>No model was trained</h2><${Origin} job=${job} />`;
  if (!job.clashes.length) {
    const why = job.error ?? job.judgement.objections.map(({ message }) => message).join("\n");
    return html`${heading}<p class="refusal" role="alert">${sentence(why)}</p>`;
  }
  const side = (rows) =>
    rows.map(({ place, values }) => html`<div>${cellWords(values)} <small>(${place})</small></div>`);
  const columns = [
    { heading: "Test", cell: ({ test }) => cellWords(test) || "–" },
    { heading: "Stored", cell: ({ stored }) => side(stored) },
    { heading: "In the file", cell: ({ file }) => side(file) },
  ];
  const draw = (rows) => html`<${Table} stacked label="Clashes" ...${{ columns, rows }} />`;
  return html`${heading}
    <p class="refusal" role="alert">
      The file contradicts the active model's results in ${count(job.clashes.length, "test")}.
    </p>
    <${Paged} items=${job.clashes} size=${PAGE_CLASHES} noun="Tests" draw=${draw} />
    <p class="advice">
      If these are corrections, ${!replace && "drop the file again, and then "}replace the stored
      results. If they are further tests, give each a reference or a date of its own in the file.
    </p>
    ${
      replace &&
      html`<div class="actions">
        <${Action} primary run=${replace}>Replace the stored results<//>
      </div>`
    }`;
}

function cellWords(cells) {
  const words = ([name, value]) => {
    const variable = declared(name) ?? { label: name };
    const shown = typeof value === "number" ? `${plain(value)} ${unitOf(variable)}` : value;
    return `${shortLabel(variable)}: ${shown}`.trim();
  };
  return Object.entries(cells).map(words).join("; ");
}

/** All that there is to know stands above the buttons. `isOwn` says that this tab trained it. */
export function NewModel({ job, isOwn, children }) {
  const { card, summary, judgement } = job;
  const active = activeCard(card.task);
  const isActive = active.id === card.id;
  const state = isActive
    ? "is now the active one"
    : cardInUse(card.task).id === card.id
      ? "answers in this tab only"
      : "is stored, and is not active";
  // The example's model is only ever tried, so the site's own is no rival to it.
  const isOffered = !inExample.value;
  const isClear = !judgement.objections.length && !judgement.cautions.length;
  const said = new Set(judgement.cautions.map(({ code }) => code));
  const found = [
    ...(isOffered ? judgement.comparisons : []),
    ...summary.map((message) => ({ message })),
    ...card.notes.filter(({ code }) => !said.has(code)),
  ];
  const cards = { [isOwn ? "New model" : "This model"]: card };
  if (isOffered && !isActive) cards["Active model"] = active;
  return html` <h2 aria-live="polite">${isOwn ? "The new model" : "This job's model"} ${state}</h2>
    <${Origin} job=${job} />
    <${Findings} objections=${isOffered ? judgement.objections : []} cautions=${judgement.cautions} />
    <${Comparison} cards=${cards} />
    <h3>What training found</h3>
    <${Notes} notes=${found} label="What training found" />
    <div class="actions">
      ${isOffered && judgement.add_advised && html`<${AddAgainButton} task=${job.task} name=${job.name} />`}
      ${
        isOffered &&
        html`<${ActivateButton}
          card=${card}
          replacing=${job.started_under ?? judgement.against}
          primary=${isClear}
        />`
      }
      <${TryButton} card=${card} primary=${isSimulated(card)} />
      <${ReportButton} card=${card} />
      ${children}
    </div>`;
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
