// Training: drop the results, confirm how their columns were read, watch, compare and activate.
//
// The form keeps the `job` that is shown, this tab's `own` last job, whether to `add`, and the name
// of a file that is `wanted` again.

import { useLayoutEffect } from "preact/hooks";
import { ask, get } from "../core/api.js";
import { html } from "../core/html.js";
import { activeCard, served } from "../core/models.js";
import { count } from "../core/numbers.js";
import { inExample } from "../core/session.js";
import { inPlainWords, rowFault, sentence } from "../core/words.js";
import { readFile } from "../forms/files.js";
import { formState } from "../forms/state.js";
import { SheetLayout } from "../layout/layout.js";
import { Action } from "../parts/action.js";
import { FilePicker } from "../parts/file-picker.js";
import { Failure, NewModel, Progress, useJobs } from "../parts/job.js";
import { KeepsFocus } from "../parts/keeps-focus.js";
import { useLoaded } from "../parts/loaded.js";
import { takesMoreRows, TRAINING_SCREENS } from "../parts/model-actions.js";
import { Activations, fileOf, LatestJobs } from "../parts/model-history.js";
import { Notes } from "../parts/notes.js";

const LISTED_FAULTS = 10;
const sent = new Map(); // by job, the version of the file that this page sent

export const trainStrength = {
  name: TRAINING_SCREENS.strength,
  task: "strength",
  elsewhere: TRAINING_SCREENS.groutability,
  next: { screen: "design", words: "design a mix" },
  file: { label: "Results of trial mixes", template: "trials" },
};
export const trainGrouting = {
  name: TRAINING_SCREENS.groutability,
  task: "groutability",
  elsewhere: TRAINING_SCREENS.strength,
  next: { screen: "boreholes", words: "check the boreholes" },
  file: { label: "Results of injection trials", template: "injections" },
};

export function Train({ tool }) {
  const state = formState(tool.name);
  const { value: listing, error } = useLoaded(() => get("models"), [served.value]);
  const { jobs, job, pending } = useJobs(state.values.value.job);
  const known = listing && !pending;
  // A new file puts the last job's result away.
  const chosen = state.due.value;
  useLayoutEffect(() => {
    if (!chosen || !known) return;
    state.due.value = false;
    if (job?.status !== "running") state.set({ job: null, wanted: null });
  }, [chosen, known]);

  if (error) return html`<p class="refusal" role="alert">${sentence(error.message)}</p>`;
  // Nothing is offered that the next moment might take away.
  return html`<${KeepsFocus} class="training">
    ${
      known
        ? html`<${Stage} ...${{ tool, state, listing, jobs, job }} />`
        : html`<h2 class="panel status" role="status">Asking the service…</h2>`
    }
    ${
      known &&
      !inExample.value &&
      html`<section class="panel history" aria-label="History">
        <${LatestJobs} task=${tool.task} jobs=${jobs} />
        <${Activations} task=${tool.task} listing=${listing} />
      </section>`
    }
  <//>`;
}

function Stage({ tool, state, listing, jobs, job }) {
  const { own, wanted } = state.values.value;
  const isOwn = job?.id === own;
  const back = html`<button onClick=${() => state.set({ job: null })}>
    ${isOwn ? "Train again" : "Back to training"}
  </button>`;
  if (job?.status === "running") {
    return html`<div class="panel"><${Progress} job=${job}>${!isOwn && back}<//></div>`;
  }
  if (job?.card) {
    const isActive = activeCard(tool.task).id === job.card.id;
    return html`<div class="panel">
      <${NewModel} job=${job} isOwn=${isOwn}>
        ${isActive && html`<a href="#${tool.next.screen}">Next: ${tool.next.words}</a>`} ${back}
      <//>
    </div>`;
  }
  const hasItsFile = state.file.value && sent.get(job?.id) === state.file.value.version;
  const replace = hasItsFile && (() => start(tool, state, { add: true, replace: true }));
  const failure = job && html`<div class="panel"><${Failure} job=${job} replace=${replace} /></div>`;
  if (!listing.training.available) {
    return html`${failure}
      <div class="panel"><p>${sentence(listing.training.reason)}</p></div>`;
  }
  const running = jobs.find(({ status }) => status === "running");
  return html`${failure}
    <div class="tool">
      <div class="panel"><${FilePicker} state=${state} ...${tool.file} /></div>
      <div class="panel output">
        ${
          running &&
          html`<p class="advice" role="status">
            The service is training on ${fileOf(running)}, and trains one model at a time.
          </p>`
        }
        ${
          state.file.value
            ? html`<${Confirm} ...${{ tool, state, listing }} mustWait=${Boolean(running)} />`
            : html`<p class="status">
                ${wanted && html`<strong>Drop ${wanted} again, to add it to the active model. </strong>`}
                Drop a sheet with a row for each result. You will see how it was read before
                anything is trained, and the new model is not used until you activate it.
              </p>`
        }
      </div>
    </div>`;
}

function read({ task, elsewhere }, state, signal) {
  return readFile(state, { task, elsewhere, purpose: "train", signal });
}

async function start(tool, state, options) {
  const { version } = state.file.peek();
  const { name, body, query } = await read(tool, state);
  const request = { query: { ...query, ...options, name }, admin: true };
  const { id } = await ask(`models/train/${tool.task}`, body, request);
  sent.set(id, version);
  state.set({ job: id, own: id, wanted: null });
}

function Confirm({ tool, state, listing, mustWait }) {
  const { version } = state.file.value;
  const { error, pending } = useLoaded((signal) => read(tool, state, signal), [version]);
  const reading = state.reading.value;
  const active = listing.models.find(({ id }) => id === listing.active[tool.task]);
  const addable = takesMoreRows(active) && !inExample.value;
  const add = Boolean(addable && state.values.value.add);
  if (!reading && pending) return html`<p class="status" role="status">Reading…</p>`;
  return html` <h2>Check how the columns were read</h2>
    ${error && !pending && html`<p class="refusal" role="alert">${sentence(error.message)}</p>`}
    ${
      reading?.ok &&
      !reading.rows_in_error &&
      html`<div class="actions start">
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
        <${Action} primary waiting=${pending || mustWait} run=${() => start(tool, state, { add })}>
          Train on ${count(reading.row_count, "row")}
        <//>
      </div>`
    }
    ${reading && html`<${Reading} reading=${reading} state=${state} />`}`;
}

function Reading({ reading, state }) {
  const { errors, rows_in_error: faulty, remarks } = reading;
  const faults = [
    `${count(faulty, "row")} cannot be read. Correct the file, and drop it here again.`,
    ...errors.slice(0, LISTED_FAULTS).map(rowFault),
  ];
  return html` ${faulty > 0 && html`<p class="refusal">${faults.join("\n")}</p>`}
    <${Notes} notes=${remarks.map((remark) => ({ message: inPlainWords(remark, reading) }))} />
    <${SheetLayout} state=${state} open />`;
}
