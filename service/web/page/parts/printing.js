// The browser's own Print gives a report in place of the page, while a component offers one.
//
// The browser would print only what is in view of a frame or a table that scrolls.

import { useLayoutEffect } from "preact/hooks";

const offered = []; // the last is on top, as an open report is of its screen
let restore;

/** `text` is a self-contained HTML report of the service's, once there is one. */
export function usePrintedAs(text) {
  useLayoutEffect(() => {
    if (!text) return;
    offered.push(text);
    return () => offered.splice(offered.lastIndexOf(text), 1);
  }, [text]);
}

/** Returns the function that brings the page back. */
function replacePage(text) {
  const report = new DOMParser().parseFromString(text, "text/html");
  const added = [...report.head.querySelectorAll("style"), ...report.body.childNodes];
  const [own, title] = [[...document.styleSheets], document.title];
  function hidePage(hidden) {
    for (const sheet of own) sheet.disabled = hidden;
    document.getElementById("app").hidden = hidden;
    document.title = hidden ? report.title : title;
  }
  const [focused, top] = [document.activeElement, scrollY];
  hidePage(true);
  document.body.append(...added);
  return () => {
    for (const node of added) node.remove();
    hidePage(false);
    focused.focus({ preventScroll: true });
    scrollTo(0, top);
  };
}

addEventListener("beforeprint", () => {
  if (offered.length) restore ??= replacePage(offered.at(-1));
});
addEventListener("afterprint", () => {
  restore?.();
  restore = null;
});
