// The queue of doubts: of all runs, of one batch or of one run.

import { addressOf, answering, spotName } from "./answering.js";
import { fill, h, paint } from "./dom.js";
import { count, number } from "./format.js";
import { href } from "./routes.js";
import { follow, setPlace } from "./shell.js";
import { source } from "./source.js";
import { sourceView } from "./sources.js";
import { empty, quiet, scriptedTag } from "./widgets.js";

const nameOf = (doubt) => doubt && `${doubt.run} ${addressOf(doubt)}`;

export function reviewPage({ query }, signal) {
  const scope = { batch: query.get("batch") ?? "", run: query.get("run") ?? "" };
  const [head, list, middle, right] = [h(".lead"), h(".doubts"), h("section.asking"), h("section.shown")];
  const back = scope.batch ? href("batches", scope.batch) : href(...(scope.run ? ["runs", scope.run] : []));
  const done = h(
    ".none",
    empty(
      "Nothing is in doubt",
      "A value that a run can't stand behind shows here, beside its source.",
      h("a", { href: back }, scope.batch ? "The batch's results" : scope.run ? "The run" : "All runs"),
    ),
  );
  const element = h(".reviewing", h("nav.queue", head, list), middle, right, done);
  let queue = { doubts: [], total: 0, unread: 0 };
  let current = null;
  let form = null;
  let edition = 0;
  setPlace(["Review", scope.batch || scope.run].filter(Boolean).join(" of "));

  /** Only a person moves on. A doubt that someone else has answered stays, so that no key lands on one that is unread. */
  function open(doubt) {
    current = doubt ?? null;
    form = doubt && answering(doubt.run, doubt, taken);
    fill(middle, doubt && [about(doubt), form.element]);
    fill(right, form?.source);
    draw();
    const next = queue.doubts[place() + 1];
    if (next?.candidates[0]?.source?.path) sourceView(next.run, next.candidates[0].source); // It is then ready.
    form?.element.focus({ preventScroll: true });
    list.querySelector("[aria-current]")?.scrollIntoView({ block: "nearest" });
  }

  const place = () => queue.doubts.findIndex((doubt) => nameOf(doubt) === nameOf(current));

  function move(by) {
    const next = queue.doubts[place() < 0 ? 0 : place() + by];
    if (next) open(next);
  }

  function taken() {
    const at = place();
    edition += 1; // An answer of the server that is on its way may still list it.
    if (at >= 0) queue = { ...queue, doubts: queue.doubts.toSpliced(at, 1), total: queue.total - 1 };
    open(queue.doubts[at] ?? queue.doubts[0]);
  }

  function draw() {
    const { doubts, total, unread } = queue;
    const row = (doubt) => {
      const properties = { "aria-current": nameOf(doubt) === nameOf(current) && "true", onclick: () => open(doubt) };
      return h("button", properties, h("b.mono", doubt.pointer || spotName(doubt)), h("span.faint", doubt.artifact));
    };
    const rest = [
      total > doubts.length && quiet(`And ${number(total - doubts.length)} more.`),
      unread > 0 && quiet(`Reading ${count(unread, "more run")}…`),
    ];
    paint(head, total, () => [h("h1", count(total, "doubt")), h("span", h("kbd", "j"), " ", h("kbd", "k"))]);
    paint(list, [queue, nameOf(current)], () => [doubts.map(row), rest]);
    element.classList.toggle("is-done", !current && !unread);
  }

  async function refresh() {
    const mine = edition;
    const answer = await source.get("review", { ...scope, watched: current?.run ?? "" });
    if (mine !== edition) return 0;
    queue = answer;
    if (!current && queue.doubts.length) open(queue.doubts[0]);
    else draw();
    return queue.unread ? 200 : 1500;
  }

  return {
    element: follow(element, signal, refresh),
    keys: () => ({ ...form?.keys, j: () => move(1), k: () => move(-1) }),
  };
}

function about(doubt) {
  const { run, batch, goal, scripted, artifact } = doubt;
  const links = [
    h("a", { href: href("runs", run, "artifacts", artifact) }, "The run"),
    batch && h("a", { href: href("batches", batch) }, "Its batch"),
  ];
  return h(
    "header",
    h("h2", spotName(doubt)),
    h("p.quiet.goal", { title: goal }, goal),
    h(".tally", links, scripted && scriptedTag()),
  );
}
