// Shows the page that the address names. A page is { element, keys?, navigate? }.

import { batchPage } from "./batch.js";
import { closeBeside } from "./beside.js";
import { comparePage } from "./compare.js";
import { fill } from "./dom.js";
import { evalsPage } from "./evals.js";
import { listenForKeys, showKeys } from "./keys.js";
import { listPage } from "./list.js";
import { reviewPage } from "./review.js";
import { currentRoute, href } from "./routes.js";
import { runPage } from "./run.js";
import { main, mountShell, setPlace, setTrouble, switchTheme } from "./shell.js";
import { source } from "./source.js";
import { empty } from "./widgets.js";

const PAGES = new Map([
  ["", listPage],
  ["runs", runPage],
  ["compare", comparePage],
  ["evals", evalsPage],
  ["batches", batchPage],
  ["review", reviewPage],
]);

let shown = null;

function show() {
  const route = currentRoute();
  closeBeside();
  if (source.exported && route.parts[0] !== "runs") route.parts = ["runs", source.exported.id];
  if (shown?.page.navigate?.(route)) return;
  shown?.lifetime.abort();
  setPlace(null);
  setTrouble(null);
  const lifetime = new AbortController();
  shown = { lifetime, page: (PAGES.get(route.parts[0] ?? "") ?? missingPage)(route, lifetime.signal) };
  fill(main, shown.page.element);
}

function missingPage() {
  return { element: empty("There is no such page", "Check the link, or go back to the runs with the key `u`.") };
}

mountShell();
listenForKeys(() => ({ "?": showKeys, t: switchTheme, u: () => location.assign(href()), ...shown.page.keys?.() }));
addEventListener("hashchange", show);
show();
