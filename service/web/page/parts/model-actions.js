// What can be done with a stored model: read its report, try it in this tab, or activate it.

import { get, send } from "../core/api.js";
import { html } from "../core/html.js";
import { activeCard, cardInUse, refresh, tryModel } from "../core/models.js";
import { go } from "../core/session.js";
import { formState } from "../forms/state.js";
import { Action } from "./action.js";
import { confirmed, showReport } from "./dialogs.js";
import { Findings } from "./model-quality.js";

export const TRAINING_SCREENS = { strength: "train", groutability: "train-grouting" };
const [ADD_AGAIN, ANYWAY] = ["Add its file again", "Activate it anyway"];

export function ReportButton({ card }) {
  const run = async () =>
    showReport("Training report", `${card.id}.html`, await send(`models/${card.id}/report`));
  return html`<${Action} run=${run}>Training report<//>`;
}

export function TryButton({ card, primary }) {
  const run = () => tryModel(card.task, card.id);
  return (
    cardInUse(card.task).id !== card.id &&
    html`<${Action} run=${run} primary=${primary}>Try it in this tab<//>`
  );
}

/** Whether a file can be added to this listed model. Nothing is added to simulated rows. */
export function takesMoreRows(model) {
  return model.measured_rows > 0 && model.has_rows;
}

/** Opens training, set to add. The service keeps no file, so any other than this tab's is asked for. */
function addAgain(task, name) {
  const state = formState(TRAINING_SCREENS[task]);
  if (state.file.peek()?.source.name !== name) state.file.value = state.reading.value = null;
  state.set({ job: null, add: true, wanted: name });
  go(TRAINING_SCREENS[task]);
}

export function AddAgainButton({ task, name }) {
  return html`<${Action} primary run=${() => addAgain(task, name)}>${ADD_AGAIN}<//>`;
}

/** Resolves to what the user chose, having read all that the service has against the model. */
function askFirst(model, active, hasChanged) {
  const canAdd = model.add_advised || (hasChanged && model.measured_rows && takesMoreRows(active));
  const from = active.file_name ? `, from ${active.file_name}` : "";
  const text = html`${hasChanged && html`<p>It is now <code>${active.id}</code>${from}.</p>`}
    <${Findings} ...${model} />
    <p>Everyone who uses this service would get this model's answers.</p>`;
  const title = hasChanged ? "The active model has changed" : "Activate this model?";
  return confirmed(title, text, ...(canAdd ? [ADD_AGAIN] : []), ANYWAY);
}

/** `seen` is the model that the user takes to be active. No other is replaced unasked. */
async function activate(id, seen) {
  const { models } = await get("models");
  const model = models.find((one) => one.id === id);
  if (!model) throw new Error("This model is no longer in the store.");
  const active = models.find((one) => one.id === model.judged_against);
  if (!model.active) {
    const hasChanged = active.id !== seen;
    if (hasChanged || model.objections.length || model.cautions.length) {
      const choice = await askFirst(model, active, hasChanged);
      if (choice === ADD_AGAIN) addAgain(model.task, model.file_name);
      if (choice !== ANYWAY) return refresh();
    }
    const query = { replacing: active.id };
    try {
      await send(`models/${id}/activate`, { method: "POST", admin: true, query });
    } catch (error) {
      await refresh();
      const wasOvertaken = error.status === 409 && activeCard(model.task).id !== active.id;
      if (wasOvertaken) return activate(id, active.id);
      throw error;
    }
  }
  await refresh();
  await tryModel(model.task, "");
}

/** `replacing` is the id of the model that was active when this one was trained, or listed. */
export function ActivateButton({ card, replacing, primary, words = "Activate" }) {
  return (
    activeCard(card.task).id !== card.id &&
    html`<${Action} run=${() => activate(card.id, replacing)} primary=${primary}>${words}<//>`
  );
}
