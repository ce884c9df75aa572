// A tool call, in the order of what happened to it.

import { code, diff, jsonText, members } from "./code.js";
import { h } from "./dom.js";
import { duration } from "./format.js";
import { heading, nodeLink } from "./nodes.js";
import { facts, notice, quiet, section, tag } from "./widgets.js";

const REPLACED = "Sklo gives each call an id that every server takes. Any that the server sent is in the raw response.";

export function callDetail(run, node) {
  const [call] = node.events;
  const [result] = node.all("tool.result");
  const byModel = node.by === "model";
  return [
    heading(node, h("span.mono", node.label), result && tag(result.ok ? "ok" : "failed", result.ok ? "good" : "bad")),
    facts({
      "Call id": [h("span.mono", call.call_id), byModel && [" ", tag("replaced", "runtime", REPLACED)]],
      "Asked for by": byModel ? nodeLink(run, node.parent) : "the runtime, not the model",
      Took: result && duration(result.seconds),
      Wrote: result?.written.length > 0 && result.written.join(", "),
    }),
    byModel && section("Raw arguments, as the model wrote them", jsonText(call.raw_arguments ?? "")),
    section(
      byModel ? "Parsed arguments" : "Arguments",
      call.arguments == null ? quiet("They could not be parsed.") : members(call.arguments),
    ),
    byModel && section("What the runtime changed", changes(call)),
    approval(node),
    section("Result", result ? outcome(result) : quiet(run.live ? "None yet." : "The run ended before there was one.")),
    byModel && result && section("The round that reacted to it", nodeLink(run, node.sequel) ?? quiet("None.")),
  ];
}

function changes({ normalised, problem }) {
  if (!normalised.length && !problem) return quiet("Nothing but its id.");
  return [
    normalised.length > 0 &&
      h(
        "ul",
        normalised.map((note) => h("li", note)),
      ),
    problem && notice("bad", `Not run: ${problem}`),
  ];
}

function approval(node) {
  const [asked, decided] = [node.all("approval.requested").at(-1), node.all("approval.decided").at(-1)];
  if (!asked) return null;
  const word = decided && `${decided.approved ? "Approved" : "Denied"} by ${decided.sender ?? "someone"}`;
  return section(
    "Approval",
    notice(
      decided ? (decided.approved ? "good" : "bad") : "warn",
      h("span", word ?? `Held, because ${asked.reason}`, decided?.message && `: ${decided.message}`),
    ),
    asked.diff && diff(asked.diff),
  );
}

function outcome({ output, ok, images }) {
  const picture = (url) =>
    url ? h("img", { src: url, alt: "An image from the tool" }) : quiet("An image that can't be shown.");
  return [h(ok ? "" : ".failed", code(output)), images.map(picture)];
}
