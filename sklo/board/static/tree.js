// The outline as rows. A row is made once and redrawn only when its node changes, so the tree keeps its scroll.

import { h, paint } from "./dom.js";
import { duration } from "./format.js";
import { icon } from "./icons.js";
import { inOrder } from "./model.js";
import { nodeIcon, nodeTags } from "./nodes.js";

/** Rows past these stay empty until they come near the view, which keeps a long run quick to open. */
const EAGER_ROWS = 300;
const OVERVIEW = { key: "overview", kind: "overview", label: "Overview", parent: null, seconds: 0 };
/** Bars are compared within a scale: rounds with calls, turns with turns, steps with steps. */
const SCALES = { round: "work", call: "work", completion: "work", turn: "turn", plan: "turn", step: "step" };

export class Tree {
  element = h(".tree", { role: "tree", tabindex: 0, "aria-label": "Trace" });
  /** Every node, from top to bottom. */
  order = [];
  #rows = new Map();
  #folded = new Set();
  #matches = null;
  #selected = null;
  #unseen = new WeakMap();
  #nearing = new IntersectionObserver((entries) => entries.forEach((entry) => this.#onNear(entry)), {
    root: this.element,
    rootMargin: "800px",
  });

  constructor(run, onSelect) {
    this.run = run;
    this.element.addEventListener("click", ({ target }) => {
      const key = target.closest(".row")?.dataset.key;
      if (target.closest(".twist.has-children")) this.fold(key, !this.#folded.has(key));
      else if (key) onSelect(key);
    });
  }

  draw() {
    const { element } = this;
    const wasAtEnd = element.scrollTop > 0 && element.scrollHeight - element.scrollTop - element.clientHeight < 4;
    const children = Map.groupBy([...this.run.nodes.values()].sort(inOrder), (node) => node.parent);
    const longest = {};
    const place = (node, depth) => {
      this.order.push(node);
      this.#drawRow(node, depth, children.has(node.key));
      longest[SCALES[node.kind]] = Math.max(longest[SCALES[node.kind]] ?? 0.001, node.seconds);
      for (const child of children.get(node.key) ?? []) place(child, depth + 1);
    };
    this.order = [];
    for (const node of [OVERVIEW, ...(children.get(null) ?? [])]) place(node, 0);
    for (const [scale, seconds] of Object.entries(longest)) element.style.setProperty(`--longest-${scale}`, seconds);
    this.#arrange();
    this.#hide();
    if (wasAtEnd) element.scrollTop = element.scrollHeight;
  }

  #drawRow(node, depth, hasChildren) {
    if (!this.#rows.has(node.key)) {
      const properties = { role: "treeitem", "data-key": node.key };
      const row = h(`.row.${node.kind}`, { ...properties, id: `row-${node.key}` });
      this.#rows.set(node.key, row);
      if (this.order.length > EAGER_ROWS) {
        this.#unseen.set(row, null);
        this.#nearing.observe(row);
      }
    }
    const row = this.#rows.get(node.key);
    if (row.ariaLevel !== String(depth + 1)) {
      row.ariaLevel = depth + 1;
      row.style.setProperty("--depth", depth);
    }
    const isLive = node.key === this.run.liveKey;
    const state = [node.revision, node.pending, hasChildren, isLive];
    const draw = () => paint(row, state, () => cells(node, hasChildren, isLive));
    if (this.#unseen.has(row)) this.#unseen.set(row, draw);
    else draw();
    if (hasChildren) row.ariaExpanded ??= true;
    row.classList.toggle("has-fault", Boolean(node.fault));
    if (node.key === this.#selected) row.ariaSelected = true;
  }

  #onNear({ target: row, isIntersecting }) {
    if (!isIntersecting) return;
    this.#unseen.get(row)?.();
    this.#unseen.delete(row);
    this.#nearing.unobserve(row);
  }

  #arrange() {
    const keys = new Set(this.order.map((node) => node.key));
    for (const [key, row] of this.#rows) {
      if (keys.has(key)) continue;
      row.remove();
      this.#rows.delete(key);
    }
    let next = this.element.firstChild;
    for (const key of keys) {
      const row = this.#rows.get(key);
      if (row === next) next = next.nextSibling;
      else this.element.insertBefore(row, next);
    }
  }

  /** A search shows its matches and what is above them. Otherwise all shows that no fold hides. */
  #hide() {
    const kept = this.#matches && new Set([...this.#matches].flatMap((key) => [key, ...this.above(key)]));
    const closed = new Set();
    for (const { key, parent } of this.order) {
      const row = this.#rows.get(key);
      if (closed.has(parent) || this.#folded.has(key)) closed.add(key);
      row.hidden = kept ? !kept.has(key) : closed.has(parent);
      row.classList.toggle("context", Boolean(kept) && !this.#matches.has(key));
      if (row.ariaExpanded) row.ariaExpanded = Boolean(kept) || !this.#folded.has(key);
    }
  }

  above(key) {
    const parent = this.run.nodes.get(key)?.parent;
    return parent ? [parent, ...this.above(parent)] : [];
  }

  isShown(key) {
    return !this.#rows.get(key).hidden;
  }

  isOpen(key) {
    return this.#rows.get(key)?.ariaExpanded === "true";
  }

  fold(key, folded) {
    this.#folded[folded ? "add" : "delete"](key);
    this.#hide();
  }

  narrow(matches) {
    this.#matches = matches;
    this.#hide();
  }

  select(key) {
    this.#rows.get(this.#selected)?.removeAttribute("aria-selected");
    this.#selected = key;
    if (this.above(key).filter((parent) => this.#folded.delete(parent)).length) this.#hide();
    this.#rows.get(key)?.setAttribute("aria-selected", "true");
    this.element.setAttribute("aria-activedescendant", `row-${key}`);
    this.reveal();
  }

  /** After the page is laid out, since a deep link selects before it is. */
  reveal() {
    requestAnimationFrame(() => this.#rows.get(this.#selected)?.scrollIntoView({ block: "nearest" }));
  }
}

function cells(node, hasChildren, isLive) {
  const scale = node.seconds > 0 && SCALES[node.kind];
  const share = `calc(${node.seconds} / var(--longest-${scale}))`;
  return [
    h(`span.twist.${hasChildren ? "has-children" : ""}`, hasChildren && icon("chevron")),
    isLive ? h("span.glyph.worker", icon("running")) : nodeIcon(node),
    h("span.label", node.label),
    nodeTags(node),
    h("span.note", { title: node.fault ?? node.note }, isLive ? "replying…" : node.note),
    node.fault && h("span.mark", { title: node.fault, "aria-label": "fault" }, icon("warn")),
    h("span.took", scale && duration(node.seconds)),
    h("span.track", scale && h(`i.${node.kind === "round" ? node.role : node.kind}`, { "--share": share })),
  ];
}
