// What has been done for a task: the latest training jobs, and every activation.

import { html } from "../core/html.js";
import { count } from "../core/numbers.js";
import { go } from "../core/session.js";
import { sentence, shortened } from "../core/words.js";
import { formState } from "../forms/state.js";
import { TRAINING_SCREENS } from "./model-actions.js";
import { basisWords } from "./model-quality.js";
import { Paged, Table } from "./table.js";

const [PAGE_JOBS, PAGE_ACTIVATIONS] = [5, 10];
const LONGEST_ERROR = 140;

export const when = (time) =>
  new Date(time).toLocaleString("en-GB", { dateStyle: "medium", timeStyle: "short" });

export const fileOf = (job) => job.name ?? "a file with no name";

function outcomeOf({ status, error, error_code: code, judgement, model_id: id }) {
  if (status === "running") return "Running";
  if (code === "clash") return "No model: the file contradicts stored results.";
  if (error) return `No model. ${sentence(shortened(error.split("\n")[0], LONGEST_ERROR))}`;
  const found = [
    judgement.against === id ? "Active" : "Stored",
    judgement.objections.length > 0 && count(judgement.objections.length, "objection"),
    judgement.cautions.length > 0 && count(judgement.cautions.length, "caution"),
  ];
  return html`${found.filter(Boolean).join(", ")} <code>${id}</code>`;
}

function open({ id, task }) {
  formState(TRAINING_SCREENS[task]).set({ job: id });
  go(TRAINING_SCREENS[task]);
  scrollTo(0, 0);
}

function Listing({ label, items, size, noun, columns }) {
  const draw = (rows) => html`<${Table} stacked ...${{ label, columns, rows }} />`;
  return (
    items.length > 0 &&
    html`<h3>${label}</h3>
      <${Paged} ...${{ items, size, noun, draw }} />`
  );
}

export function LatestJobs({ task, jobs }) {
  const file = (job) =>
    html`<button type="button" class="link" onClick=${() => open(job)}>${fileOf(job)}</button>`;
  const columns = [
    { heading: "File", cell: file },
    { heading: "Started", cell: (job) => when(job.started) },
    { heading: "Rows", cell: (job) => (job.add ? "Added" : "The file alone") },
    { heading: "Outcome", prose: true, cell: outcomeOf },
  ];
  const items = jobs.filter((job) => job.task === task);
  return html`<${Listing} label="Latest jobs" size=${PAGE_JOBS} noun="Jobs" ...${{ items, columns }} />`;
}

export function Activations({ task, listing: { activations, models } }) {
  const items = activations
    .filter(({ model }) => model.startsWith(`${task}-`))
    .map(({ time, model: id }) => ({ time, id, model: models.find((one) => one.id === id) }))
    .toReversed();
  const source = ({ model }) =>
    model ? (model.file_name ?? basisWords(model)) : "No longer in the store";
  const columns = [
    { heading: "Made active", cell: ({ time }) => when(time) },
    { heading: "Model", cell: ({ id }) => html`<code>${id}</code>` },
    { heading: "From", prose: true, cell: source },
  ];
  return html`<${Listing}
    label="Activations, the latest first"
    size=${PAGE_ACTIVATIONS}
    noun="Activations"
    ...${{ items, columns }}
  />`;
}
