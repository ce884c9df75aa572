// Values and doubts as rows that open beside the page.

import { answering, spotName, valueText } from "./answering.js";
import { closeBeside, showBeside } from "./beside.js";
import { fill, h } from "./dom.js";
import { number, oneLine } from "./format.js";
import { icon } from "./icons.js";
import { href } from "./routes.js";
import { source } from "./source.js";
import { sourceName } from "./sources.js";
import { section } from "./widgets.js";

const AT_ONCE = 30;
/** Each mark's words, tone and icon. */
export const MARKS = {
  sure: ["sure", "good", "good"],
  doubt: ["in doubt", "warn", "review"],
  person: ["given by a person", "runtime", "signal"],
};

export function markGlyph(mark) {
  const [words, tone, glyph] = MARKS[mark];
  return h(`span.glyph.${tone}`, { title: words, role: "img", "aria-label": words }, icon(glyph));
}

/** A doubt, or a value with the path of its artifact. */
export function openSpot(run, spot, onTaken = () => {}) {
  const { by, confidence, value } = spot;
  const asked = spot.reason
    ? spot
    : { ...spot, candidates: [{ value, source: spot.source }], corrects: by === "person" };
  const form = answering(run, asked, () => (closeBeside(), onTaken()));
  const standing = by && [
    by === "person" ? "Given by a person" : `Given by the ${by}`,
    confidence != null && by !== "person" && `, with a confidence of ${number(confidence, 2)}`,
  ];
  const link = !source.exported && h("a", { href: href("runs", run, "artifacts", spot.artifact) }, run);
  showBeside(spotName(spot), h("p.quiet", standing, standing && link && ", in ", link), form.element, form.source);
}

export function spotRows(run, spots, onTaken) {
  const row = (spot) => {
    const { value, source: from } = spot.reason ? (spot.candidates[0] ?? {}) : spot;
    const mark = spot.reason ? "doubt" : spot.by === "person" ? "person" : !spot.isUnchecked && "sure";
    return h(
      "button",
      { onclick: () => openSpot(run, spot, onTaken) },
      mark ? markGlyph(mark) : h("span.glyph", { title: "not accepted" }, icon("step")),
      h("span.mono.quiet", spot.pointer || spotName(spot)),
      value !== undefined && h("b", oneLine(valueText(value))),
      h("span.note", spot.reason ?? sourceName(from)),
    );
  };
  const [list, more] = [h(".list.spots"), h("button.more", { onclick: () => show(list.children.length * 8) })];

  function show(limit) {
    fill(list, spots.slice(0, limit).map(row));
    fill(more, `Show more of the other ${number(spots.length - limit)}`).hidden = spots.length <= limit;
  }

  show(AT_ONCE);
  return [list, more];
}

/** What a run now has of one artifact, the doubts first. */
export function valueList(run, path) {
  const values = run.report.artifacts.find((one) => one.path === path)?.values ?? [];
  const doubts = run.report.waiting_for?.doubts?.filter((doubt) => doubt.artifact === path) ?? [];
  const isInReview = run.report.waiting_for?.kind === "review" && doubts.every((doubt) => doubt.pointer);
  const isUnchecked = run.report.status !== "completed" && !isInReview;
  const spots = [...doubts, ...values.map((value) => ({ ...value, artifact: path, isUnchecked }))];
  return spots.length > 0 && h(".values", section("Its latest values", spotRows(run.id, spots)));
}
