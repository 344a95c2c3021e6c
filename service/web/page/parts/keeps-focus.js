// Keeps the keyboard's place where a press takes its own button away.

import { useLayoutEffect, useRef } from "preact/hooks";
import { html } from "../core/html.js";

/** If what has the focus is removed from within it, its first heading takes the focus. */
export function KeepsFocus({ as: Tag = "div", children, ...attributes }) {
  const node = useRef();
  useLayoutEffect(() => {
    const part = node.current;
    let focused;
    const note = ({ target }) => (focused = part.contains(target) ? target : null);
    const observer = new MutationObserver(() => {
      if (!focused || focused.isConnected || document.activeElement !== document.body) return;
      const heading = part.querySelector("h2, h3") ?? part;
      heading.tabIndex = -1;
      heading.focus();
    });
    observer.observe(part, { childList: true, subtree: true });
    document.addEventListener("focusin", note);
    return () => {
      observer.disconnect();
      document.removeEventListener("focusin", note);
    };
  }, []);
  return html`<${Tag} ref=${node} ...${attributes}>${children}<//>`;
}
