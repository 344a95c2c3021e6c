// What can be done with a stored model: read its report, try it in this tab, or activate it.

import { get, send } from "../core/api.js";
import { html } from "../core/html.js";
import { activeCard, cardInUse, refresh, tryModel } from "../core/models.js";
import { sentence } from "../core/words.js";
import { Action } from "./action.js";
import { confirmed, showReport } from "./dialogs.js";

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

/** Where the service has any objection or caution, the user is asked to confirm. */
export function ActivateButton({ card, primary, words = "Activate" }) {
  async function run() {
    const judged = (await get("models")).models.find(({ id }) => id === card.id);
    const reasons = [...judged.objections, ...judged.cautions].map((r) => sentence(r.message));
    const text = `${reasons.join(" ")} Everyone who uses this service would get its answers.`;
    if (reasons.length && !(await confirmed("Activate this model?", text, "Activate it anyway")))
      return;
    const query = { replacing: judged.judged_against };
    await send(`models/${card.id}/activate`, { method: "POST", admin: true, query });
    await refresh();
    await tryModel(card.task, "");
  }
  return (
    activeCard(card.task).id !== card.id &&
    html`<${Action} run=${run} primary=${primary}>${words}<//>`
  );
}
