// A review within its run: the doubts that it waits on, and the record of what was asked and answered.

import { spotName, valueText } from "./answering.js";
import { h } from "./dom.js";
import { count, duration } from "./format.js";
import { icon } from "./icons.js";
import { heading } from "./nodes.js";
import { href } from "./routes.js";
import { source } from "./source.js";
import { sourceName } from "./sources.js";
import { spotRows } from "./values.js";
import { facts, section, table } from "./widgets.js";

export function pinnedDoubts(run, doubts) {
  const queue = { href: `${href("review")}?${new URLSearchParams({ run: run.id })}` };
  const title = h("h2", icon("review"), `${count(doubts.length, "doubt")} to review`);
  return h(
    "section.pinned",
    { "aria-label": "Needs a review" },
    h(".lead", title, !source.exported && h("a.button.primary", queue, "Review")),
    h(".held", spotRows(run.id, doubts)),
  );
}

export function reviewDetail(run, node) {
  return [heading(node, node.label), reviewStory(run, node)];
}

export function reviewStory(_run, { events }) {
  const asked = events.find((event) => event.type === "review.requested");
  const taken = events.filter((event) => event.type === "review.taken");
  const candidate = (one) => h("", h("b", valueText(one.value)), " ", h("span.faint", sourceName(one.source)));
  const doubts = asked?.doubts.map((doubt) => [spotName(doubt), doubt.reason, doubt.candidates.map(candidate)]);
  const answer = ({ sha256, value, replaces, sender, ...spot }) => [
    spotName(spot),
    sha256 ? "stands as it is" : h("b", valueText(value)),
    sha256 || valueText(value) === valueText(replaces) ? "" : valueText(replaces),
    sender,
  ];
  const answers = taken.flatMap((event) => event.answers.map(answer));
  const listed = (header, rows) => h(".settings", table(header, rows, Infinity));
  return [
    facts({
      Waited: asked && taken.length > 0 && duration((new Date(taken.at(-1).time) - new Date(asked.time)) / 1000),
      From: !asked && events[0].sender,
    }),
    doubts && section("What was in doubt", listed(["Value", "Why", "Candidates"], doubts)),
    answers.length > 0 && section("What people gave", listed(["Value", "Answer", "In place of", "From"], answers)),
  ];
}
