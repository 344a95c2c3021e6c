// The simulated example: each screen of the job in turn, with its form and file filled in.
//
// It has forms of its own, and only tries its model in this tab, so it changes neither what the
// user has typed nor what anyone else is answered.

import { get, send } from "./core/api.js";
import { html } from "./core/html.js";
import { cardInUse, cardOf, isSimulated, tryModel } from "./core/models.js";
import { go, inExample, kept, route } from "./core/session.js";
import { ofTheExample } from "./core/specifications.js";
import { take } from "./forms/files.js";
import { formState } from "./forms/state.js";
import { Action } from "./parts/action.js";

const SPECIFICATION = {
  name: "Example wall",
  min_mpa: 1.5,
  max_mpa: 4,
  limits: {
    slump_mm: { min: 160, max: 220 },
    modulus_mpa: { max: 1500 },
    permeability_m_s: { max: 1e-8 },
  },
  age_days: 28,
  rules: { strength_mpa: { moving_average_sets: 3 } },
  heading: { project: "Example wall" },
};

const STEPS = [
  {
    screen: "plan",
    text:
      "A cut-off wall needs 1.5 to 4 MPa, and nothing has been tested yet. These are the mixes " +
      "worth batching.",
    values: {
      "limits.water_kg_m3.min": 290,
      "limits.water_kg_m3.max": 400,
      "limits.sepiolite_kg_m3.max": 0,
      "limits.silty_clay_kg_m3.max": 0,
    },
  },
  {
    screen: "train",
    text:
      "The laboratory went further, and tested 18 mixes. Press Train, and then “Try it in this " +
      "tab”. With your own results you would activate it. If you cannot train here, skip this.",
    file: "trial_programme.csv",
    trains: true,
  },
  {
    screen: "design",
    text:
      "The wall must also flow down a tremie, stay flexible and hold water. These mixes are " +
      "likely to meet all four limits.",
    untrained:
      "The wall must also flow down a tremie, stay flexible and hold water. With nothing trained, " +
      "the starter knows only a rough strength, so it can only propose mixes to test.",
    values: {
      "prices_per_kg.cement_kg_m3": 0.12,
      "prices_per_kg.bentonite_kg_m3": 0.3,
      "prices_per_kg.sand_kg_m3": 0.015,
      "prices_per_kg.gravel_kg_m3": 0.015,
    },
  },
  {
    screen: "sheet",
    text:
      "A week's pours, forecast at 28 days. Panel 8 is unlike any trial mix, so it gets no " +
      "number.",
    untrained:
      "A week's pours, forecast at 28 days. With nothing trained, the starter gives only a rough " +
      "strength, which an early break narrows.",
    file: "pours.csv",
  },
  {
    screen: "review",
    text: "Two months of production, held to the specification. Open the report to print it.",
    file: "register.csv",
  },
];

const reached = kept("example-step", 0); // to come back to from a screen that is no step

async function exampleFile(name) {
  return new File([await (await send(`static/examples/${name}`)).blob()], name);
}

async function show(step) {
  const { screen, values = {}, file } = step;
  const from = route.peek();
  const files = file ? [await exampleFile(file)] : [];
  if (route.peek() !== from) return; // the user has gone elsewhere, or left the example
  const state = formState(screen);
  reached.value = STEPS.indexOf(step);
  state.values.value = values;
  take(state, files);
  state.due.value = true;
  go(screen);
}

export async function startExample() {
  const { models } = await get("models");
  const { id } = models.find(({ task, basis }) => task === "strength" && basis === "starter");
  await cardOf(id); // before anything changes, so that the example then opens in one step
  ofTheExample.value = SPECIFICATION;
  inExample.value = true;
  await tryModel("strength", id);
  await show(STEPS[0]);
}

function leave() {
  inExample.value = false;
  go("start");
}

export function Tour() {
  const at = STEPS.findIndex(({ screen }) => screen === route.value);
  const [step, next] = [STEPS[at], STEPS[at + 1]];
  // A reload keeps the forms, but a browser cannot keep a file.
  const { file, checked, due } = formState(route.value);
  const lost = step && !due.value && !(step.file ? file.value : checked.value);
  // Training needs the admin key and its libraries. Without them, the starter sees the example out.
  const isTrained = isSimulated(cardInUse("strength"));
  const text = (!isTrained && step?.untrained) || step?.text;
  const isSkipped = step?.trains && !isTrained;
  return html`<aside class="tour" aria-label="Example">
    <p>
      <strong>Simulated example${step && `, step ${at + 1} of ${STEPS.length}`}</strong>
      ${text ?? "The forms and the model in use are still the example's."}
    </p>
    <div class="actions">
      ${lost && html`<${Action} run=${() => show(step)}>Fill in this step<//>`}
      ${
        !step &&
        html`<button class="primary" onClick=${() => go(STEPS[reached.value].screen)}>
          Back to step ${reached.value + 1}
        </button>`
      }
      ${
        step &&
        next &&
        html`<${Action} primary=${!isSkipped} run=${() => show(next)}>
          ${isSkipped ? "Skip training" : "Next step"}
        <//>`
      }
      <button class="link" onClick=${leave}>Leave the example</button>
    </div>
  </aside>`;
}
