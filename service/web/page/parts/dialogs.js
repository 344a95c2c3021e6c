// Modal dialogs: the key, a confirmation, and a report to read, print or save.

import { signal } from "@preact/signals";
import { useId, useLayoutEffect, useRef, useState } from "preact/hooks";
import { html } from "../core/html.js";
import { keyNeeded, question } from "../core/key.js";
import { Action, save } from "./action.js";
import { usePrintedAs } from "./printing.js";

const report = signal(null);
const confirmation = signal(null);

/** `response` holds a self-contained HTML report, which is saved as `name`. */
export async function showReport(title, name, response) {
  report.value = { title, name, text: await response.text() };
}

/** Resolves to the one of `actions` that the user pressed, or to empty text. */
export function confirmed(title, text, ...actions) {
  return new Promise((resolve) => (confirmation.value = { title, text, actions, resolve }));
}

/** `onClose` is given the value of the button that closed it, and its form's elements. */
function Dialog({ title, onClose, children, ...attributes }) {
  const [dialog, id] = [useRef(), useId()];
  useLayoutEffect(() => dialog.current.showModal(), []);
  // The `close` event comes a frame late, so a button is answered at once and only Escape by it.
  function submit(event) {
    event.preventDefault();
    dialog.current.close();
    onClose(event.submitter?.value, event.target.elements);
  }
  const escape = ({ target }) => target.isConnected && onClose("", {});
  return html`<dialog ref=${dialog} aria-labelledby=${id} onClose=${escape} ...${attributes}>
    <form onSubmit=${submit}>
      <h2 id=${id}>${title}</h2>
      ${children}
    </form>
  </dialog>`;
}

function KeyDialog({ admin, instead, refused, settle }) {
  const onClose = (pressed, { key }) => settle(pressed && key.value.trim());
  const title = instead ? "Saving for the whole site needs the admin key" : keyNeeded(admin);
  return html`<${Dialog} title=${title} onClose=${onClose}>
    <p class="hint">Ask whoever runs the service. The key is kept until you close this tab.</p>
    <div class="field">
      <label for="key">${admin ? "Admin key" : "API key"}</label>
      <input id="key" type="password" autocomplete="off" required aria-describedby="key-refused" />
      ${refused && html`<p id="key-refused" class="fault">The service refused that key.</p>`}
    </div>
    <div class="actions">
      <button class="primary" value="use">Use the key</button>
      <button value="" formnovalidate>${instead ?? "Cancel"}</button>
    </div>
  <//>`;
}

function Confirmation({ title, text, actions, resolve }) {
  function onClose(pressed) {
    confirmation.value = null;
    resolve(pressed);
  }
  return html`<${Dialog} title=${title} onClose=${onClose}>
    <div>${text}</div>
    <div class="actions">
      <button value="">Cancel</button>
      ${actions.map((action) => html`<button value=${action}>${action}</button>`)}
    </div>
  <//>`;
}

/** The frame may run no script. It shares this origin only so that the page can print it. */
function ReportDialog({ title, name, text }) {
  const [loaded, setLoaded] = useState(null); // the frame's window, once it holds the report
  usePrintedAs(text);
  return html`<${Dialog} title=${title} class="report" onClose=${() => (report.value = null)}>
    <div class="actions">
      <${Action} primary waiting=${!loaded} run=${() => loaded.print()}>Print<//>
      <button type="button" onClick=${() => save(new Blob([text], { type: "text/html" }), name)}>
        Save
      </button>
      <button>Close</button>
    </div>
    <iframe
      onLoad=${({ target }) => setLoaded(() => target.contentWindow)}
      title=${title}
      sandbox="allow-same-origin allow-modals"
      srcdoc=${text}
    />
  <//>`;
}

export function Dialogs() {
  return html` ${report.value && html`<${ReportDialog} ...${report.value} />`}
  ${confirmation.value && html`<${Confirmation} ...${confirmation.value} />`}
  ${question.value && html`<${KeyDialog} key=${question.value} ...${question.value} />`}`;
}
