// The site's specifications, in the service's store or in this browser, and the one in use.
//
// An entry has its `document`, its `home`, and an `id` that is made of both.

import { signal } from "@preact/signals";
import { ask, get } from "./api.js";
import { lasting, putInStore, without } from "./keeping.js";
import { inExample, kept } from "./session.js";

export const NONE = "none";
export const HOMES = {
  store: "saved for the site",
  browser: "kept in this browser",
  example: "of the example",
};

/** The service's `specs`, and the `faults` of any that it cannot read. Null until it is known. */
export const listing = signal(null);
/** The example's own document, which never reaches the store. */
export const ofTheExample = kept("example/specification", null);
const keptHere = lasting("specifications", {});
const chosen = lasting("specification", "");

const entry = (home, document) => ({ home, document, id: `${home}/${document.name}` });

let [started, shown] = [0, 0]; // so that a slow answer cannot bring back an earlier version

export async function loadSpecifications() {
  const number = ++started;
  const now = await get("specs");
  if (number < shown) return;
  shown = number;
  if (JSON.stringify(now) !== JSON.stringify(listing.peek())) listing.value = now;
}

export function specifications() {
  if (inExample.value) return ofTheExample.value ? [entry("example", ofTheExample.value)] : [];
  return [
    ...listing.value.specs.map(({ name, specification }) =>
      entry("store", { ...specification, name }),
    ),
    ...Object.values(keptHere.value).map((document) => entry("browser", document)),
  ];
}

/**
 * The `id` of the one in use, or `NONE`. It is empty while the user has to choose: among several,
 * or because the one that was chosen has gone.
 */
export function idInUse() {
  const ids = specifications().map(({ id }) => id);
  if (!ids.length) return NONE;
  if (inExample.value || !chosen.value) return ids.length === 1 ? ids[0] : "";
  return [NONE, ...ids].includes(chosen.value) ? chosen.value : "";
}

export function specificationInUse() {
  return specifications().find(({ id }) => id === idInUse());
}

export function chooseSpecification(id) {
  if (!inExample.peek()) chosen.set(id);
}

/** As the option `spec` of the API takes it. */
export function specOption(used) {
  return used && (used.home === "store" ? used.document.name : JSON.stringify(used.document));
}

/** Resolves to the document as the service would save it, or else is refused with its faults. */
export async function checked(document) {
  return (await ask("compressive-strength/spec", document)).specification;
}

/** Saves a `checked` document, in the store if that is allowed, and puts it in use. */
export async function saveSpecification(document) {
  if (inExample.peek()) return void (ofTheExample.value = document);
  const { name } = document;
  const isStored = await putInStore(`specs/${encodeURIComponent(name)}`, document);
  if (isStored) await loadSpecifications();
  keptHere.set({ ...without(name, keptHere.value), ...(!isStored && { [name]: document }) });
  chosen.set(entry(isStored ? "store" : "browser", document).id);
}

export function forgetSpecification({ document }) {
  keptHere.set(without(document.name, keptHere.value));
  chosen.set("");
}
