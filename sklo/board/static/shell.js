// What stands around every page: the bar, the theme, and warnings about the services.

import { fill, h, paint } from "./dom.js";
import { moment } from "./format.js";
import { icon } from "./icons.js";
import { showKeys } from "./keys.js";
import { href } from "./routes.js";
import { poll, recall, remember, source } from "./source.js";
import { failure, notice } from "./widgets.js";

const crumbs = h(".crumbs");
const banner = h(".banner");
const troubles = { page: null, workers: null };

export const main = h("main");

/** The server's last word on Temporal and the workers. */
export const health = {};

export function mountShell() {
  document.documentElement.dataset.theme = recall("theme") ?? "";
  const { exported } = source;
  const tool = (name, title, onclick) => h("button.button.plain", { title, "aria-label": title, onclick }, icon(name));
  const link = (name, page) => h("a", { href: href(page) }, name);
  const bar = h(
    "header.bar",
    h("a.brand", { href: href() }, icon("glass"), "Sklo"),
    crumbs,
    exported
      ? h("span.quiet", `Exported ${moment(exported.time)} by Sklo ${exported.version}`)
      : h("nav", link("Runs"), link("Review", "review"), link("Evals", "evals")),
    tool("keys", "Keys (?)", showKeys),
    tool("theme", "Light or dark (t)", switchTheme),
  );
  document.body.append(bar, banner, main);
  if (!exported) poll(checkHealth, new AbortController().signal);
}

export function switchTheme() {
  const { dataset } = document.documentElement;
  const isDark = dataset.theme ? dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  dataset.theme = isDark ? "light" : "dark";
  remember("theme", dataset.theme);
}

export function setPlace(name, title = name) {
  paint(crumbs, name, () => name && [h("span.faint", "/"), h("span", name)]);
  document.title = title ? `${title} · Sklo` : "Sklo";
}

/** Says that what the page shows may be out of date, or with null that it no longer is. */
export function setTrouble(message, kind = "page") {
  troubles[kind] = message;
  const shown = troubles.page ?? troubles.workers;
  paint(banner, shown, () => shown && notice("warn", shown));
}

async function checkHealth() {
  const answer = await source.get("health").catch(() => null);
  const warning = `No worker polls the task queue '${answer?.task_queue}', so no run can go on.`;
  Object.assign(health, answer);
  if (answer) remember("starter", answer.embedded ? "sklo up" : "sklo board");
  setTrouble(answer?.workers === 0 ? `${warning} Start one with \`sklo up\` or \`sklo-worker\`.` : null, "workers");
  return 3000;
}

/**
 * Keeps a page up to date with `refresh`, which returns the milliseconds until the next time.
 * An error takes the page's place until it has once been shown, and after that stands above it.
 */
export function follow(element, signal, refresh) {
  const holder = h(".page", h(".empty.loading", icon("running"), h("p", "Reading…")));
  poll(async () => {
    try {
      const milliseconds = await refresh();
      if (signal.aborted) return 0;
      if (!element.isConnected) fill(holder, element);
      setTrouble(null);
      for (const outdated of document.querySelectorAll(".outage")) outdated.remove();
      return milliseconds;
    } catch (error) {
      if (signal.aborted) return 0;
      if (error.name !== "Error") reportError(error); // A bug of the page, and no answer of the server.
      if (element.isConnected) setTrouble(`${error.message} This page may be out of date.`);
      else
        paint(holder, error.message, () =>
          failure(error, error.status === 404 && h("a", { href: href() }, "All runs")),
        );
      return 1500;
    }
  }, signal);
  return holder;
}
