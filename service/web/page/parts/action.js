// Buttons whose work takes a request: they show that it runs, and why it failed.

import { useRef, useState } from "preact/hooks";
import { html } from "../core/html.js";
import { documentIn } from "../core/keeping.js";
import { sentence } from "../core/words.js";

const KEPT_MS = 60_000; // how long a download may take to start

/** It cannot be pressed while it runs, or while it is `waiting` for something else. */
export function Action({ run, primary, waiting, children }) {
  const [{ running, fault }, setState] = useState({});
  const busy = running || waiting;
  async function press() {
    if (busy) return;
    setState({ running: true });
    try {
      await run();
      setState({});
    } catch (error) {
      setState(error.name === "AbortError" ? {} : { fault: sentence(error.message) });
    }
  }
  return html` <button
      type="button"
      class=${primary ? "primary" : undefined}
      aria-disabled=${busy}
      onClick=${press}
    >
      ${children}
    </button>
    ${fault && html`<p class="fault" role="alert">${fault}</p>`}`;
}

export function save(blob, name) {
  const href = URL.createObjectURL(blob);
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), KEPT_MS);
}

/** A button for each of `formats`. `request(format)` resolves to the service's response. */
export function Downloads({ name, request, formats = ["xlsx", "csv"], what = "Download" }) {
  return formats.map((format) => {
    const run = async () => save(await (await request(format)).blob(), `${name}.${format}`);
    return html`<${Action} run=${run}>${what} ${format.toUpperCase()}<//>`;
  });
}

export function DownloadDocument({ name, document, children }) {
  const run = () => save(new Blob([JSON.stringify(document, null, 2), "\n"]), `${name}.json`);
  return html`<${Action} run=${run}>${children}<//>`;
}

/** Gives `take` the document in the file that the user then chooses. */
export function LoadDocument({ take, children }) {
  const [input, [fault, setFault]] = [useRef(), useState()];
  async function load({ target }) {
    const [file] = target.files;
    target.value = ""; // so that choosing the same file again is a change
    try {
      await take(await documentIn(file));
      setFault(null);
    } catch (error) {
      setFault(sentence(error.message));
    }
  }
  return html`<button type="button" onClick=${() => input.current.click()}>${children}</button>
    <input ref=${input} type="file" accept=".json" hidden onChange=${load} />
    ${fault && html`<p class="fault" role="alert">${fault}</p>`}`;
}
