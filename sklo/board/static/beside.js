// The pane at the right of a page. It shows what stands behind the thing that was chosen, and outlasts a redraw.

import { h } from "./dom.js";

let shown = null;

/** Focus goes to its first part marked `autofocus`, and back to where it was when the pane closes. */
export function showBeside(title, ...content) {
  const opener = shown?.pane.contains(document.activeElement) ? shown.opener : document.activeElement;
  const close = h("button.button.small", { onclick: closeBeside }, "Close");
  const onkeydown = (event) => event.key === "Escape" && !event.target.matches("input, textarea") && closeBeside();
  const properties = { role: "dialog", "aria-label": title, tabindex: -1, onkeydown };
  const pane = h("aside.aside", properties, h(".lead", h("h2", title), close), content);
  shown?.pane.remove();
  shown = { pane, opener };
  document.body.append(pane);
  (pane.querySelector("[autofocus]") ?? pane).focus({ preventScroll: true });
}

export function closeBeside() {
  shown?.pane.remove();
  shown?.opener?.focus();
  shown = null;
}
