import { tell } from "./dialog.js";
import { h } from "./dom.js";

const HELP = [
  ["j k", "Next or previous row"],
  ["h l", "Fold or unfold"],
  ["g G", "First or last row"],
  ["f F", "Next or previous fault"],
  ["/", "Search"],
  ["n N", "Next or previous match"],
  ["1 … 7", "A run's tabs"],
  ["Enter", "Open the run, in the list"],
  ["x", "Tick the run to compare it"],
  ["1 … 9", "A doubt's candidates"],
  ["e", "Type a value"],
  ["Enter", "Give the value, and go on"],
  ["u", "Up to the list of runs"],
  ["t", "Light or dark"],
  ["?", "These keys"],
];
const ARROWS = { ArrowDown: "j", ArrowUp: "k", ArrowLeft: "h", ArrowRight: "l", Home: "g", End: "G" };

/** `bindings` gives what each key does now. No key approves anything. */
export function listenForKeys(bindings) {
  addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey || document.querySelector("dialog[open]")) return;
    if (event.target.matches("input:not([type=checkbox]), textarea, select")) {
      if (event.key === "Escape") leave(event.target);
      return;
    }
    if (event.key === "Enter" && event.target.matches("a, button, summary")) return;
    const action = bindings()[(event.target.closest("[role=tree]") && ARROWS[event.key]) || event.key];
    if (!action) return;
    event.preventDefault();
    action(event);
  });
}

function leave(field) {
  if (field.type === "search") {
    field.value = "";
    field.dispatchEvent(new Event("input"));
  }
  field.blur();
}

export function showKeys() {
  const shown = (keys) => keys.split(" ").map((key) => (key === "…" ? key : h("kbd", key)));
  const rows = HELP.map(([keys, meaning]) => [h("dt", shown(keys)), h("dd", meaning)]);
  tell("Keys", h("dl.keys", rows));
}
