// Saved layouts. The service finds those in its store; this browser's are found by their name.

import { lasting, putInStore, without } from "../core/keeping.js";
import { inExample } from "../core/session.js";

/**
 * By the service's name for its headings, each `layout`, the `file` that it was confirmed on, and
 * the `firstName` of that file. The two names differ where the user had to point out the header.
 */
export const keptLayouts = lasting("layouts", {});

export function keptFor(name) {
  if (!name || inExample.peek()) return undefined;
  const entry =
    keptLayouts.value[name] ??
    Object.values(keptLayouts.value).find(({ firstName }) => firstName === name);
  // With no header, nothing shows that another sheet has its columns in the same order.
  return entry?.layout.header_rows === 0 ? undefined : entry?.layout;
}

export function forgetLayout(name) {
  keptLayouts.set(without(name, keptLayouts.value));
}

/** A value that the screen's form gave is no part of the sheet's layout. */
export function ownPart(layout, { ofTheForm }) {
  const fixed = layout.fixed?.filter(({ role }) => !ofTheForm.includes(role));
  return { ...layout, fixed: fixed?.length ? fixed : undefined };
}

export function layoutToKeep(reading) {
  return ownPart(reading.lasting_layout, reading);
}

export function isKeptHere(reading) {
  const kept = keptLayouts.value[reading.layout_name]?.layout;
  return JSON.stringify(kept) === JSON.stringify(layoutToKeep(reading));
}

/** Resolves to whether it went to the store. */
export async function saveLayout(reading, { source, firstName }) {
  const [name, layout] = [reading.layout_name, layoutToKeep(reading)];
  const stored = await putInStore(`layouts/${name}`, layout);
  const others = Object.entries(without(name, keptLayouts.value)).filter(
    ([other, entry]) => !firstName || ![other, entry.firstName].includes(firstName),
  );
  const own = stored ? [] : [[name, { layout, file: source.name, firstName }]];
  keptLayouts.set(Object.fromEntries([...own, ...others]));
  return stored;
}
