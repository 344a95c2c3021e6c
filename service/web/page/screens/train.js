// Training: drop the results, confirm how their columns were read, watch, compare and activate.

import { useLayoutEffect } from "preact/hooks";
import { ask, get } from "../core/api.js";
import { html } from "../core/html.js";
import { activeCard, served } from "../core/models.js";
import { count } from "../core/numbers.js";
import { rowFault, sentence } from "../core/words.js";
import { readFile } from "../forms/files.js";
import { formState } from "../forms/state.js";
import { SheetLayout } from "../layout/layout.js";
import { Action } from "../parts/action.js";
import { FilePicker } from "../parts/file-picker.js";
import { NewModel, Progress, useJob } from "../parts/job.js";
import { useLoaded } from "../parts/loaded.js";
import { Notes } from "../parts/notes.js";

const LISTED_FAULTS = 10;

export const trainStrength = {
  name: "train",
  task: "strength",
  elsewhere: "train-grouting",
  next: { screen: "design", words: "design a mix" },
  file: { label: "Results of trial mixes", template: "trials" },
};
export const trainGrouting = {
  name: "train-grouting",
  task: "groutability",
  elsewhere: "train",
  next: { screen: "boreholes", words: "check the boreholes" },
  file: { label: "Results of injection trials", template: "injections" },
};

export function Train({ tool }) {
  const state = formState(tool.name);
  const { value: listing, error } = useLoaded(() => get("models"), [served.value]);
  // A job that was started elsewhere, or before this tab was opened, is followed too.
  const elsewhere = useLoaded(async (signal) => {
    const [latest] = (await get("models/jobs", { signal })).jobs;
    if (latest?.status === "running" && latest.task === tool.task) state.set({ job: latest.id });
  }, []);
  const { job, pending } = useJob(state.values.value.job);
  const known = listing && !elsewhere.pending && !pending;
  // A new file puts the last job's result away.
  const chosen = state.due.value;
  useLayoutEffect(() => {
    if (!chosen || !known) return;
    state.due.value = false;
    if (job?.status !== "running") state.set({ job: null });
  }, [chosen, known]);

  if (error) return html`<p class="refusal" role="alert">${sentence(error.message)}</p>`;
  // Nothing is offered that the next moment might take away.
  if (!known) return html`<p class="panel status" role="status">Asking the service…</p>`;
  if (!listing.training.available) {
    return html`<div class="panel">
      <p class="refusal">${sentence(listing.training.reason)}</p>
    </div>`;
  }
  if (job?.status === "running") return html`<div class="panel"><${Progress} job=${job} /></div>`;
  if (job?.status === "done") {
    return html`<div class="panel">
      <${NewModel} job=${job}>
        ${activeCard(tool.task).id === job.card.id && html`<a href="#${tool.next.screen}">Next: ${tool.next.words}</a>`}
        <button onClick=${() => state.set({ job: null })}>Train again</button>
      <//>
    </div>`;
  }
  return html`<div class="tool">
    <div class="panel"><${FilePicker} state=${state} ...${tool.file} /></div>
    <div class="panel output">
      ${
        job?.error &&
        html`<p class="refusal" role="alert">No model was trained. ${sentence(job.error)}</p>`
      }
      ${
        state.file.value
          ? html`<${Confirm} tool=${tool} state=${state} listing=${listing} />`
          : html`<p class="status">
              Drop a sheet with a row for each result. You will see how it was read before anything
              is trained, and the new model is not used until you activate it.
            </p>`
      }
    </div>
  </div>`;
}

function Confirm({ tool: { task, elsewhere }, state, listing }) {
  const read = (signal) => readFile(state, { task, elsewhere, purpose: "train", signal });
  const { error, pending } = useLoaded(read, [state.file.value.version]);
  const reading = state.reading.value;
  const active = activeCard(task);
  // Measurements are never added to simulated rows.
  const addable =
    active.measured_rows > 0 && listing.models.find(({ id }) => id === active.id)?.has_rows;
  const add = Boolean(addable && state.values.value.add);
  async function train() {
    const { body, query } = await read();
    const options = { ...query, add, replace: add && Boolean(state.values.value.replace) };
    const job = await ask(`models/train/${task}`, body, { query: options, admin: true });
    state.set({ job: job.id });
  }
  if (!reading && pending) return html`<p class="status" role="status">Reading…</p>`;
  return html` <div class="bar">
      <h2>Check how the columns were read</h2>
      ${
        reading?.ok &&
        !reading.rows_in_error &&
        html`<div class="actions">
          <${Action} primary waiting=${pending} run=${train}
            >Train on ${count(reading.row_count, "row")}<//
          >
        </div>`
      }
    </div>
    ${error && !pending && html`<p class="refusal" role="alert">${sentence(error.message)}</p>`}
    ${
      addable &&
      html`<label class="check">
        <input
          type="checkbox"
          checked=${add}
          onChange=${({ target }) => state.set({ add: target.checked })}
        />
        Also use the active model's ${count(active.measured_rows, "row")}
      </label>`
    }
    ${
      add &&
      html`<label class="check">
        <input
          type="checkbox"
          checked=${Boolean(state.values.value.replace)}
          onChange=${({ target }) => state.set({ replace: target.checked })}
        />
        Replace results that the file corrects
      </label>`
    }
    ${
      reading &&
      html`<${Reading} reading=${reading} state=${state} />`
    }`;
}

function Reading({ reading: { errors, rows_in_error: faulty, remarks }, state }) {
  const faults = [
    `${count(faulty, "row")} cannot be read. Correct the file, and drop it here again.`,
    ...errors.slice(0, LISTED_FAULTS).map(rowFault),
  ];
  return html` ${faulty > 0 && html`<p class="refusal">${faults.join("\n")}</p>`}
    <${Notes} notes=${remarks.map((message) => ({ message }))} />
    <${SheetLayout} state=${state} open />`;
}
