// Which model answers each task, kept in step with the service.

import { signal } from "@preact/signals";
import { get } from "./api.js";
import { loadCatalogue } from "./catalogue.js";
import { kept, perWorkspace } from "./session.js";
import { listing, loadSpecifications } from "./specifications.js";

const POLL_MS = 2000;
const cards = signal({}); // by id: a model never changes

/** The `models` that are active by task, and the store's `faults`. Null until they are known. */
export const served = signal(null);
/** Why the service could not be asked the last time, if so. */
export const trouble = signal("");
/** By task, the id of a model that this tab uses in place of the active one. */
export const tried = perWorkspace((name) => kept(`tried/${name}`, ""));

export async function cardOf(id) {
  if (!cards.peek()[id]) {
    const card = await get(`models/${encodeURIComponent(id)}`);
    cards.value = { ...cards.peek(), [id]: card };
  }
  return cards.peek()[id];
}

export function activeCard(task) {
  return cards.value[served.value.models[task]];
}

export function cardInUse(task) {
  return cards.value[tried(task).value] ?? activeCard(task);
}

export async function tryModel(task, id) {
  if (id) await cardOf(id);
  tried(task).value = id === activeCard(task).id ? "" : id;
}

export function isSimulated(card) {
  return card.standing.code === "simulated";
}

/** Loads the card of the model that is being tried, or forgets one that has left the store. */
async function loadTried(choice) {
  const id = choice.peek();
  if (!id) return;
  await cardOf(id).catch((error) => {
    if (![404, 409].includes(error.status)) throw error; // unknown, or damaged
    if (choice.peek() === id) choice.value = "";
  });
}

async function askService() {
  const [now] = await Promise.all([
    get("health/ready"),
    loadCatalogue(),
    listing.peek() || loadSpecifications(),
  ]);
  await Promise.all(Object.values(now.models).map(cardOf));
  await Promise.all(Object.keys(now.models).map((task) => loadTried(tried(task))));
  return now;
}

// Refreshes are numbered, so that a slow one cannot bring back a model that has been replaced.
let [started, shown] = [0, 0];

export async function refresh() {
  const number = ++started;
  const { now, error } = await askService().then(
    (now) => ({ now }),
    (error) => ({ error }),
  );
  if (number < shown) return;
  shown = number;
  if (now && JSON.stringify(now) !== JSON.stringify(served.peek())) served.value = now;
  trouble.value = error?.message ?? "";
}

export async function followService() {
  await refresh();
  // Not before the first success, or a key that was declined would be asked for again and again.
  // Nor while a refresh is under way, since the service might answer the later one first.
  const poll = () => served.peek() && shown === started && !document.hidden && refresh();
  setInterval(poll, POLL_MS);
  document.addEventListener("visibilitychange", poll);
}
