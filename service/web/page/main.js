// The frame of the page: its menu, the screen that the address names, and the dialogs.

import { render } from "preact";
import { useErrorBoundary, useLayoutEffect, useRef, useState } from "preact/hooks";
import { html } from "./core/html.js";
import { key } from "./core/key.js";
import { followService, refresh, served, trouble } from "./core/models.js";
import { go, inExample, route } from "./core/session.js";
import { loadSpecifications } from "./core/specifications.js";
import { sentence } from "./core/words.js";
import { take } from "./forms/files.js";
import { formState } from "./forms/state.js";
import { Action } from "./parts/action.js";
import { Banner } from "./parts/banner.js";
import { Dialogs } from "./parts/dialogs.js";
import { JOBS, MODELS, screenNamed, START } from "./screens/index.js";
import { Tour } from "./tour.js";

function forgetKey() {
  key.value = "";
  location.reload();
}

function Menu({ current }) {
  const [open, setOpen] = useState(false); // on a narrow screen
  const link = (screen) =>
    html`<a
      href="#${screen.tool.name}"
      onClick=${() => setOpen(false)}
      aria-current=${screen === current ? "page" : undefined}
      >${screen.link}</a
    >`;
  return html`<header>
    <div>
      <a class="brand" href="#start">groutwall</a>
      <button class="menu" aria-expanded=${open} onClick=${() => setOpen(!open)}>☰ Menu</button>
      <nav aria-label="Screens">
        ${JOBS.map(
          ({ heading, screens }) =>
            html`<div>
              <p>${heading}</p>
              ${screens.map(link)}
            </div>`,
        )}
        <div>
          <p>Service</p>
          ${[START, MODELS].map(link)}
          <a href="docs">API docs</a>
          ${key.value && html`<button onClick=${forgetKey}>Forget the key</button>`}
        </div>
      </nav>
    </div>
  </header>`;
}

function Screen({ screen: { tool, View } }) {
  const [error] = useErrorBoundary((caught) => reportError(caught));
  // Someone else may have saved one. If the service is down, the poll of its models says so.
  useLayoutEffect(() => void loadSpecifications().catch(() => {}), []);
  if (error)
    return html`<p class="refusal" role="alert">The page failed: ${String(error)}. Reload it.</p>`;
  return html`${tool.task && html`<${Banner} task=${tool.task} />`}<${View} tool=${tool} />`;
}

/** It is drawn before the screen, which may then move the focus on. */
function Heading({ screen }) {
  const heading = useRef();
  useLayoutEffect(() => {
    document.title = `${screen.link} · groutwall`;
    heading.current.focus({ preventScroll: true }); // so that Tab goes on from the new screen
    scrollTo(0, 0);
  }, [screen]);
  return html`<h1 ref=${heading} tabindex="-1">${screen.title}</h1>`;
}

function App() {
  const screen = screenNamed(route.value);
  return html` <${Menu} current=${screen} />
    <main>
      <${Heading} screen=${screen} />
      ${
        trouble.value &&
        html`<div class="refusal actions" role="alert">
          ${sentence(trouble.value)} <${Action} run=${refresh}>Try again<//>
        </div>`
      }
      ${
        served.value &&
        html` ${inExample.value && html`<${Tour} />`}
          <${Screen} key="${screen.tool.name} ${inExample.value}" screen=${screen} />`
      }
    </main>
    <${Dialogs} />`;
}

/** A file may be dropped anywhere. A screen that takes none passes it to the one for sheets. */
function catchFiles(event) {
  if (!event.dataTransfer.types.includes("Files")) return;
  event.preventDefault();
  document.body.classList.toggle("dragging", event.type === "dragover");
  if (event.type !== "drop") return;
  const { tool } = screenNamed(route.value);
  const taker = tool.file ? tool.name : "sheet";
  take(formState(taker), event.dataTransfer.files);
  go(taker);
}

for (const kind of ["dragover", "dragleave", "drop"]) addEventListener(kind, catchFiles);
render(html`<${App} />`, document.getElementById("app"));
followService();
