// What a sheet leaves open, each with the service's answers, the likeliest first.

import { html } from "../core/html.js";
import { count } from "../core/numbers.js";
import { shortened } from "../core/words.js";
import { say } from "./changes.js";
import { Role } from "./setting.js";
import { answerWords, questionWords } from "./wording.js";

const SAMPLES = 3;
const LONGEST_SAMPLES = 60;
const OF_A_ROLE = ["unknown_heading", "several_meanings", "rival_columns"];

/** `inForm` names the fields that the screen's form asks for itself. */
export function Questions({ state, inForm = [] }) {
  const reading = state.reading.value;
  const questions = reading.questions.filter(
    ({ code, fields, answers }) =>
      code !== "column_missing" ||
      !inForm.includes(fields.role) ||
      answers.some(({ option }) => option === "column"),
  );
  if (!questions.length) return null;
  const unknown = questions.filter(({ code }) => code === "unknown_heading");
  const rest = { option: "column", value: "*=label" };
  const isRestOpen = !state.file.value.said.some(({ value }) => value === rest.value);
  return html`<section class="questions" aria-label="Open questions">
    <h2>${count(questions.length, "question")} about this sheet</h2>
    ${questions.map(
      (question) => html`<${Question} key=${question.message} ...${{ question, state }} />`,
    )}
    ${
      unknown.length > 1 &&
      isRestOpen &&
      html`<button type="button" onClick=${() => say(state, rest)}>
        The remaining columns are only labels
      </button>`
    }
  </section>`;
}

function samplesOf(heading, { columns, rows }) {
  const at = columns.findIndex((column) => column.heading === heading);
  const distinct = new Set(rows.map(({ cells }) => cells[at]).filter(Boolean));
  return shortened([...distinct].slice(0, SAMPLES).join("; "), LONGEST_SAMPLES);
}

function Question({ question, state }) {
  const reading = state.reading.value;
  const { code, heading, answers } = question;
  const [asked, samples] = [questionWords(question, reading), samplesOf(heading, reading)];
  function offer(answer) {
    const words = answerWords(answer, question, reading);
    if (!answer.value.endsWith("=")) {
      return html`<button type="button" onClick=${() => say(state, answer)}>${words}</button>`;
    }
    function complete(event) {
      event.preventDefault();
      say(state, { ...answer, value: answer.value + event.target.elements[0].value.trim() });
    }
    return html`<form class="actions" onSubmit=${complete}>
      <label>${words} <input required autocomplete="off" /></label>
      <button>Use for every row</button>
    </form>`;
  }
  return html`<div class="question" role="group" aria-label=${asked}>
    <p><strong>${asked}</strong> ${samples && html`<span class="hint">It has ${samples}</span>`}</p>
    <div class="actions">
      ${answers.map(offer)}
      ${
        OF_A_ROLE.includes(code) &&
        html`<${Role}
          ...${{ state, heading }}
          blank="Something else…"
          aria-label="Something else"
        />`
      }
    </div>
  </div>`;
}
