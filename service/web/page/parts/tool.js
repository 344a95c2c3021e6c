// The cycle that most screens follow: a form, a request, and an answer under its model's banner.

import { useLayoutEffect, useRef } from "preact/hooks";
import { useNextDraw, watchUser } from "../core/draw.js";
import { html } from "../core/html.js";
import { cardInUse } from "../core/models.js";
import { inExample } from "../core/session.js";
import {
  idInUse,
  loadSpecifications,
  specificationInUse,
  specOption,
} from "../core/specifications.js";
import { Section } from "../forms/controls.js";
import { faultsOf, placeFaults, revealFault, SPEC } from "../forms/faults.js";
import { read } from "../forms/fields.js";
import { formState } from "../forms/state.js";
import { SheetLayout } from "../layout/layout.js";
import { FilePicker } from "./file-picker.js";
import { basisWords, standing } from "./model-quality.js";
import { JudgedBy, SpecificationInUse } from "./specification.js";

/**
 * A screen, from a `tool` that has:
 * - `name`, `task`, `prompt`, the `action` on its button, and optionally `example(card)`;
 * - `sections(card, values, document)`, its form, and `file` if it takes one, as for `FilePicker`;
 * - if it uses the specification, `withoutSpecification`, which says what it does with none;
 * - `ask({request, card, state, signal, document, spec})`, which resolves to an answer, and `Answer`
 *   to show it. The specification in use is `document`, and as an option of the API it is `spec`.
 */
export function Tool({ tool }) {
  const state = formState(tool.name);
  const card = cardInUse(tool.task);
  const [formNode, output] = [useRef(), useRef()];
  const onNextDraw = useNextDraw();
  const isSpecified = Boolean(tool.withoutSpecification);
  const used = isSpecified ? specificationInUse() : undefined;
  const [spec, terms] = [specOption(used), used?.document];
  const sections = tool.sections(card, state.values.value, terms);
  const { request, faults, cautions } = read(sections, state.values.value);
  if (isSpecified && !idInUse()) faults[SPEC] = "Choose the specification to use.";

  // An outcome is shown only beside the inputs and the model that gave it.
  const asked = JSON.stringify([request, faults, terms, card.id, state.file.value?.version]);
  const last = state.outcome.value;
  const outcome = last?.asked === asked ? last : null;
  const placed = placeFaults(outcome?.faults ?? [], sections, cautions);
  const shown = state.checked.value ? { ...placed.atFields, ...faults } : {};
  const form = {
    values: state.values.value,
    set: state.set,
    faults: shown,
    cautions: outcome ? cautions : {},
  };

  async function submit(event) {
    event?.preventDefault();
    state.checked.value = true;
    state.outcome.peek()?.controller?.abort();
    const hasWaited = watchUser();
    function finish(result) {
      // Whoever has gone on typing, pressing or scrolling meanwhile keeps their place.
      if (hasWaited()) onNextDraw(() => reveal(formNode.current, output.current));
      state.outcome.value = { asked, ...result };
    }
    if (Object.keys(faults).length) return finish({ faults: [] });
    const controller = new AbortController();
    state.outcome.value = { asked, controller };
    const asking = { request, card, state, spec, document: terms, signal: controller.signal };
    // If someone has saved the specification anew, this answer is then not shown beside the old.
    const result = await Promise.all([tool.ask(asking), isSpecified && loadSpecifications()]).then(
      ([answer]) => ({ answer }),
      (error) => ({ faults: faultsOf(error) }),
    );
    if (!controller.signal.aborted) finish(result);
  }

  const due = state.due.value;
  useLayoutEffect(() => {
    if (!due) return;
    state.due.value = false;
    submit();
  }, [due, state]);

  return html`<div class="tool">
    ${tool.file && html`<${SheetLayout}
      state=${state}
      open=${placed.general.length > 0}
      inForm=${sections.flatMap(({ fields = [] }) => fields.map(({ name }) => name))}
      onDone=${outcome?.answer && (() => bringIntoView(output.current))}
    />`}
    <form class="panel" ref=${formNode} novalidate onSubmit=${submit}>
      ${tool.file && html`<${FilePicker} state=${state} ...${tool.file} />`}
      ${isSpecified && html`<${SpecificationInUse} without=${tool.withoutSpecification} fault=${shown[SPEC]} />`}
      ${sections.map((section) => html`<${Section} key=${section.legend} ...${{ section, form }} />`)}
      <div class="actions">
        <button class="primary">${tool.action}</button>
        ${
          tool.example &&
          html`<button type="button" onClick=${() => state.fill(tool.example(card))}>
            Fill in an example
          </button>`
        }
        ${
          state.canUndo &&
          html`<button type="button" class="link" onClick=${state.undo}>
            Restore what I typed
          </button>`
        }
      </div>
    </form>
    <div class="panel output" ref=${output} tabindex="-1">
      <div class="status" role="status">
        <${Status}
          tool=${tool}
          outcome=${outcome}
          stale=${last?.answer}
          general=${placed.general}
        />
      </div>
      ${
        outcome?.answer &&
        html`<p class="answered-by model ${standing(card)}">${basisWords(card)}</p>`
      }
        ${outcome?.answer && used && html`<${JudgedBy} used=${used} />`}
        <div class="answer">
          ${
            outcome?.answer &&
            html`<${tool.Answer}
              key=${outcome}
              answer=${outcome.answer}
              request=${request}
              document=${terms}
              card=${card}
              state=${state}
            />`
          }
        </div>
    </div>
  </div>`;
}

function Status({ tool, outcome, stale, general }) {
  if (!outcome) {
    return stale
      ? `The inputs, the specification or the model have changed. Press “${tool.action}” again.`
      : tool.prompt;
  }
  if (outcome.answer) return html`<span class="spoken">The answer is ready.</span>`;
  if (!outcome.faults) return "Working…";
  const messages = general.length ? general : ["Correct the marked fields."];
  return messages.map((message) => html`<p class="fault">${message}</p>`);
}

/** Bring into view the first marked field, or the sheet's questions, or else the answer. */
function reveal(form, output) {
  if (document.activeElement.closest(".layout")) return; // the layout is being corrected
  if (revealFault(form)) return;
  const node = form.parentNode.querySelector(".layout:has(.questions)") ?? output;
  const { top } = node.getBoundingClientRect();
  // In the example, the step's own words stay in view.
  if (top < 0 || (top > innerHeight / 2 && !inExample.peek())) bringIntoView(node);
}

function bringIntoView(node) {
  node.focus({ preventScroll: true });
  node.scrollIntoView();
}
