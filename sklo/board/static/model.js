// A run as the page knows it: its report and its outline, kept up to date by asking only for what is new.

import { href } from "./routes.js";
import { source } from "./source.js";

const KEPT_REQUESTS = 8;

export function inOrder(one, other) {
  return one.order - other.order;
}

export class Run {
  report = null;
  live = null;
  cursor = "";
  /** The turns that a fork can start from. */
  checkpoints = [];
  /** The id of the eval or the batch that started it. */
  parent = null;
  /** By key, in the order in which they began. */
  nodes = new Map();
  #requests = new Map();
  #reportedAt = 0;

  constructor(id) {
    this.id = id;
  }

  async refresh() {
    const { cursor, reset, report, nodes = [], live, checkpoints, parent } = await this.get("", { cursor: this.cursor });
    if (reset) this.nodes.clear();
    for (const { key } of this.live?.nodes ?? []) if (this.nodes.get(key)?.pending) this.nodes.delete(key);
    for (const node of nodes) this.nodes.set(node.key, node);
    for (const node of live?.nodes ?? []) {
      if (!this.nodes.has(node.key)) this.nodes.set(node.key, { ...node, pending: true });
    }
    if (report) [this.report, this.id, this.#reportedAt] = [report, report.id, performance.now()];
    if (report) Object.assign(this, { checkpoints, parent });
    Object.assign(this, { cursor, live });
  }

  /** The round whose reply is on its way. */
  get liveKey() {
    return this.live?.nodes.at(-1)?.key;
  }

  get seconds() {
    const isTicking = this.live && !source.exported;
    return this.report.seconds + (isTicking ? (performance.now() - this.#reportedAt) / 1000 : 0);
  }

  get(what, query) {
    return source.get(what ? `run/${what}` : "run", { id: this.id, ...query });
  }

  act(action, form) {
    return source.act(action, { run: this.id, ...form });
  }

  /** The exact bytes of a request. */
  async request(ref) {
    if (!this.#requests.has(ref)) this.#requests.set(ref, (await this.get("request", { ref })).body);
    const body = this.#requests.get(ref);
    if (this.#requests.size > KEPT_REQUESTS) this.#requests.delete(this.#requests.keys().next().value);
    return body;
  }

  children(key) {
    return [...this.nodes.values()].filter((node) => node.parent === key).sort(inOrder);
  }

  role(name) {
    return this.report.config.roles?.[name] ?? {};
  }

  href(key) {
    return href("runs", this.id, "trace", key);
  }
}
