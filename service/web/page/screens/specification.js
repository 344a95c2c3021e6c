// The one place where a specification is written, saved, downloaded and loaded.

import { useRef, useState } from "preact/hooks";
import { Refusal } from "../core/api.js";
import { useNextDraw } from "../core/draw.js";
import { html } from "../core/html.js";
import { inExample } from "../core/session.js";
import {
  checked,
  forgetSpecification,
  HOMES,
  loadSpecifications,
  saveSpecification,
  specificationInUse,
  specifications,
} from "../core/specifications.js";
import { Section } from "../forms/controls.js";
import { faultsOf, placeFaults, revealFault } from "../forms/faults.js";
import {
  draftOf,
  isDrafted,
  readSpecification,
  specificationSections,
  valuesOf,
} from "../forms/specification.js";
import { formState } from "../forms/state.js";
import { Action, DownloadDocument, LoadDocument } from "../parts/action.js";
import { confirmed } from "../parts/dialogs.js";
import { cameFrom, SpecificationChoice } from "../parts/specification.js";

const NEW = "new";
const BLANK = { age_days: 28 };
const BEGUN_FROM = "begun-from"; // in a draft: the document as it was when the typing began

export const specification = { name: "specification" };

/** `screenNamed` gives the screen to go back to. A new specification is edited until it is saved. */
export function Specification({ screenNamed }) {
  const used = specificationInUse();
  const edited = isDrafted(NEW) ? undefined : used;
  const begin = (document) => (draftOf(NEW).values.value = valuesOf(document));
  async function load(document) {
    const whole = await checked({ name: "Loaded", ...document }).catch((error) => {
      if (error.status !== 422) throw error;
      const [{ path, message }] = error.faults;
      throw Refusal.of(
        `That file is not a specification that can be used. ${path.join(".")}: ${message}`,
      );
    });
    begin(whole);
  }
  const forget = async () =>
    (await confirmed("Remove it from this browser?", "It is kept nowhere else.", "Remove it")) &&
    forgetSpecification(edited);
  return html`<div class="tool">
    <div class="panel specification">
      <h2>${specifications().length ? "In use on every screen" : "Nothing is saved yet"}</h2>
      <${SpecificationChoice} />
      <p class="hint">
        Give the contract's limits, their age and its rule once. Design, prediction and acceptance
        all use them, and the report names them.
      </p>
      <div class="actions">
        ${edited && !inExample.value && html`<button onClick=${() => begin(BLANK)}>Write another</button>`}
        ${
          edited &&
          html`<${DownloadDocument} name=${edited.document.name} document=${edited.document}>
            Download
          <//>`
        }
        <${LoadDocument} take=${load}>Load from a file<//>
        ${edited?.home === "browser" && html`<${Action} run=${forget}>Remove from this browser<//>`}
      </div>
    </div>
    <${Editor} edited=${edited} back=${screenNamed(cameFrom.value || "review")} />
  </div>`;
}

/** Whether the site has a version of this name that the user has not seen in the form. */
function wouldReplace({ name }, begunFrom) {
  const namesakes = specifications().filter(({ document }) => document.name === name);
  const other = namesakes.find(({ home }) => home === "store") ?? namesakes[0];
  return other && !inExample.peek() && JSON.stringify(other.document) !== begunFrom;
}

function Editor({ edited, back }) {
  const id = edited?.id ?? NEW;
  const [draft, hasDraft] = [draftOf(id), isDrafted(id)];
  const [node, onNextDraw] = [useRef(), useNextDraw()];
  const [tried, setTried] = useState({}); // the last attempt to save: its `id`, `sent` and `faults`
  const values = hasDraft
    ? draft.values.value
    : { ...valuesOf(edited?.document ?? BLANK), [BEGUN_FROM]: JSON.stringify(edited?.document) };
  const sections = specificationSections(values);
  const { document, faults } = readSpecification(sections, values);
  const sent = JSON.stringify(document);
  const placed = placeFaults(tried.sent === sent ? tried.faults : [], sections);
  const form = {
    values,
    set(changes, prefix) {
      draft.values.value = values;
      draft.set(changes, prefix);
    },
    faults: tried.id === id ? { ...placed.atFields, ...faults } : {},
    cautions: {},
  };

  async function store() {
    if (Object.keys(faults).length) throw new Refusal();
    const [whole] = await Promise.all([checked(document), loadSpecifications()]);
    const text = `A different “${whole.name}” is already saved. Yours would be used in its place.`;
    const isWanted =
      !wouldReplace(whole, values[BEGUN_FROM]) ||
      (await confirmed("Replace the saved specification?", text, "Replace it"));
    if (!isWanted) return;
    await saveSpecification(whole);
    if (!hasDraft || draft.values.peek() === values) draft.values.value = {};
    // A file that is waiting on the other screen is answered on the way back.
    const waiting = formState(back.tool.name);
    if (waiting.file.peek()) waiting.due.value = true;
  }

  async function save(event) {
    event.preventDefault();
    try {
      await store();
      setTried({});
    } catch (error) {
      onNextDraw(() => revealFault(node.current));
      setTried({ id, sent, faults: faultsOf(error) });
    }
  }

  return html`<form class="panel editor" ref=${node} novalidate onSubmit=${save}>
    <h2>${edited ? edited.document.name : "A new specification"}</h2>
    ${sections.map((section) => html`<${Section} key=${section.legend} ...${{ section, form }} />`)}
    ${placed.general.map((message) => html`<p class="fault" role="alert">${message}</p>`)}
    <div class="actions saving">
      <button class="primary">Save the specification</button>
      ${
        hasDraft &&
        html`<button type="button" class="link" onClick=${() => (draft.values.value = {})}>
          Discard the changes
        </button>`
      }
      <p role="status">
        ${hasDraft ? "Not saved yet." : edited && `It is ${HOMES[edited.home]}.`}
        ${!hasDraft && edited && html`<a href="#${back.tool.name}">Go to ${back.link}</a>`}
      </p>
    </div>
  </form>`;
}
