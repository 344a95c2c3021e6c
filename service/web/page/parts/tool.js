// The cycle that most screens follow: a form, a request, and an answer under its model's banner.

import { useLayoutEffect, useRef } from "preact/hooks";
import { Refusal } from "../core/api.js";
import { useNextDraw, watchUser } from "../core/draw.js";
import { html } from "../core/html.js";
import { cardInUse } from "../core/models.js";
import { inExample } from "../core/session.js";
import { sentence } from "../core/words.js";
import { Section } from "../forms/controls.js";
import { fieldAt, read } from "../forms/fields.js";
import { formState } from "../forms/state.js";
import { SheetLayout } from "../layout/layout.js";
import { FilePicker } from "./file-picker.js";
import { basisWords, standing } from "./model-quality.js";
import { noteLimits, SpecOffer } from "./spec-offer.js";

/**
 * A screen, from a `tool` that has:
 * - `name`, `task`, `prompt`, the `action` on its button, and optionally `example(card)`;
 * - `sections(card, values)`, its form, and `file` if it takes one, as for `FilePicker`;
 * - `ask({request, card, state, signal})`, which resolves to an answer, and `Answer` to show it.
 */
export function Tool({ tool }) {
  const state = formState(tool.name);
  const card = cardInUse(tool.task);
  const [formNode, output] = [useRef(), useRef()];
  const onNextDraw = useNextDraw();
  const sections = tool.sections(card, state.values.value);
  const { request, faults, cautions } = read(sections, state.values.value);

  // An outcome is shown only beside the inputs and the model that gave it.
  const asked = JSON.stringify([request, faults, card.id, state.file.value?.version]);
  const last = state.outcome.value;
  const outcome = last?.asked === asked ? last : null;
  const placed = place(outcome?.faults ?? [], sections, cautions, card);
  const shown = state.checked.value ? { ...placed.atFields, ...faults } : {};
  const form = {
    values: state.values.value,
    set(changes, prefix) {
      state.set(changes, prefix);
      noteLimits(tool.name, sections, changes);
    },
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
    const result = await tool.ask({ request, card, state, signal: controller.signal }).then(
      (answer) => ({ answer }),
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
    <form class="panel" ref=${formNode} novalidate onSubmit=${submit}>
      ${tool.file && html`<${FilePicker} state=${state} ...${tool.file} />`}
      ${sections.map(
        (section) =>
          html`<${Section} key=${section.legend} section=${section} form=${form}>
            ${section.isSpec && html`<${SpecOffer} ...${{ state, section, sections }} />`}
          <//>`,
      )}
      <div class="actions">
        <button class="primary">${tool.action}</button>
        ${
          tool.example &&
          html`<button type="button" onClick=${() => state.fill(tool.example(card))}>
            Fill in an example
          </button>`
        }
        ${
          state.replaced.value &&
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
      <${SheetLayout}
        state=${state}
        open=${placed.general.length > 0}
        inForm=${sections.flatMap(({ fields = [] }) => fields.map(({ name }) => name))}
      >
        <div class="answer">
          ${
            outcome?.answer &&
            html`<${tool.Answer}
              key=${outcome}
              answer=${outcome.answer}
              request=${request}
              card=${card}
              state=${state}
            />`
          }
        </div>
      <//>
    </div>
  </div>`;
}

function Status({ tool, outcome, stale, general }) {
  if (!outcome) {
    return stale
      ? `The inputs or the model have changed. Press “${tool.action}” again.`
      : tool.prompt;
  }
  if (outcome.answer) return html`<span class="spoken">The answer is ready.</span>`;
  if (!outcome.faults) return "Working…";
  const messages = general.length ? general : ["Correct the marked fields."];
  return messages.map((message) => html`<p class="fault">${message}</p>`);
}

function faultsOf(error) {
  if (error instanceof Refusal) return error.faults;
  if (error.name === "AbortError") return []; // a newer request has taken its place
  reportError(error);
  return Refusal.of(`The page failed: ${error}`).faults;
}

/**
 * The service's faults, by field id where they have a field. A value far from all that the model
 * knows is the likelier cause of a refusal, such as 16 kg of cement that no break can match, so
 * then that value is marked in place of the fields that the service blames.
 */
function place(faults, sections, cautions, card) {
  const suspect = faults.length > 0 && Object.keys(cautions).length > 0;
  const [atFields, general] = [suspect ? { ...cautions } : {}, []];
  for (const { path, message } of faults) {
    const field = fieldAt(sections, path);
    if (!field) general.push(sentence(message));
    else if (!suspect) atFields[field.id] = sentence(message);
  }
  return { atFields, general };
}

/** Bring the first marked field into view, or else the answer, which may lie below the form. */
function reveal(form, output) {
  if (document.activeElement.closest(".layout")) return; // the layout is being corrected
  const marked = form.querySelector("[aria-invalid], .list > .fault");
  if (marked) {
    marked.focus({ preventScroll: true });
    marked.scrollIntoView({ block: "center" });
    return;
  }
  const { top } = output.getBoundingClientRect();
  // In the example, the step's own words stay in view.
  if (top < 0 || (top > innerHeight / 2 && !inExample.peek())) {
    output.focus({ preventScroll: true });
    output.scrollIntoView();
  }
}
