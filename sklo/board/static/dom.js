// Builds elements. A string only ever becomes a text node, so nothing that a model wrote can run.

import { asText } from "./exact.js";

const SVG = "http://www.w3.org/2000/svg";
const INVISIBLE = /[\0-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u200b\u202a-\u202e\u2066-\u2069]|\r(?!\n)/g;

/** Spells out the characters that could hide or reorder what a person is asked to approve. */
export function visible(text) {
  return text.replace(INVISIBLE, (found) => `⟨${found.charCodeAt(0).toString(16).padStart(4, "0")}⟩`);
}

/** h("a.button.primary", { href }, "Open"). Children may be nested in arrays, and null or false is left out. */
export function h(selector, ...content) {
  const [tag, ...classes] = selector.split(".");
  return build(document.createElement(tag || "div"), classes, content);
}

export function svg(selector, ...content) {
  const [tag, ...classes] = selector.split(".");
  return build(document.createElementNS(SVG, tag), classes, content);
}

function build(element, classes, content) {
  element.classList.add(...classes.filter(Boolean));
  const properties = content[0]?.constructor === Object ? content.shift() : {};
  for (const [name, value] of Object.entries(properties)) {
    if (value == null || value === false) continue;
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name.startsWith("--")) element.style.setProperty(name, value);
    else element.setAttribute(name, value === true ? "" : value);
  }
  return fill(element, content);
}

export function fill(element, ...children) {
  if (element.firstChild) element.replaceChildren();
  for (const child of children.flat(Infinity)) {
    if (child == null || child === false || child === "") continue;
    element.append(child instanceof Node ? child : visible(asText(child)));
  }
  return element;
}

const painted = new WeakMap();

/** Fills an element only if `state` has changed, so that focus, typing and selected text outlast a poll. */
export function paint(element, state, render) {
  const fingerprint = JSON.stringify(state ?? null);
  if (painted.get(element) === fingerprint) return;
  painted.set(element, fingerprint);
  const { scrollTop } = element;
  fill(element, render());
  element.scrollTop = scrollTop;
}
