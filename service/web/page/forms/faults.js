// The service's faults on a form: each at its field, and in the form's words where they differ.

import { Refusal } from "../core/api.js";
import { sentence } from "../core/words.js";
import { fieldAt } from "./fields.js";

/** The id of faults in the specification in use, which is no field of a screen's own form. */
export const SPEC = "spec";

export function faultsOf(error) {
  if (error instanceof Refusal) return error.faults;
  if (error.name === "AbortError") return []; // a newer request has taken its place
  reportError(error);
  return Refusal.of(`The page failed: ${error}`).faults;
}

/** By the fault's code. The service's own sentences for these name the API's fields. */
function faultWords({ path, type, message }) {
  if (type === "missing" && path[0] === SPEC) return "This needs a specification with limits.";
  if (type === "missing" && message === "Field required") return "Required.";
  if (type === "mix_volume" && !path.length) {
    return (
      "These amounts do not fill one cubic metre. Give each in kg for one cubic metre, and look " +
      "for an ingredient that is missing or given twice."
    );
  }
  return sentence(message);
}

/**
 * `atFields` by field id, and the `general` ones. A value with one of `cautions`, far from all that
 * the model knows, is the likelier cause of a refusal, such as 16 kg of cement that no break can
 * match. So then that value is marked in place of the fields that the service blames.
 */
export function placeFaults(faults, sections, cautions = {}) {
  const suspect = faults.length > 0 && Object.keys(cautions).length > 0;
  const [atFields, general] = [suspect ? { ...cautions } : {}, []];
  for (const fault of faults) {
    const field = fault.path[0] === SPEC ? { id: SPEC } : fieldAt(sections, fault.path);
    if (!field) general.push(faultWords(fault));
    else if (!suspect) atFields[field.id] = faultWords(fault);
  }
  return { atFields, general };
}

/** Brings the form's first marked field into view, and says whether it has one. */
export function revealFault(form) {
  const marked = form.querySelector("[aria-invalid], .fault[tabindex]");
  marked?.focus({ preventScroll: true });
  marked?.scrollIntoView({ block: "center" });
  return Boolean(marked);
}
