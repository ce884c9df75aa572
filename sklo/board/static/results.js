// A batch's results: a row for each record. The server sorts and filters, and sends one page of rows.

import { showBeside } from "./beside.js";
import { fill, h, paint } from "./dom.js";
import { capitalised, count, number } from "./format.js";
import { icon } from "./icons.js";
import { href } from "./routes.js";
import { source } from "./source.js";
import { MARKS, markGlyph, openSpot, spotRows } from "./values.js";
import { empty, quiet, refused, saveAs } from "./widgets.js";

const TYPING_MS = 150;

export function resultsTable(id) {
  const view = { text: "", mark: "", sort: "", down: "", page: 0 };
  const [chips, problem, grid, pager] = [h(".switcher"), h(".problem"), h(".scrolls"), h(".lead.pager")];
  let asked = 0;
  let typing = null;

  function oninput() {
    clearTimeout(typing);
    typing = setTimeout(() => change({ text: search.value }), TYPING_MS);
  }

  const search = h("input", {
    type: "search",
    placeholder: "Filter the rows",
    "aria-label": "Filter the rows",
    oninput,
  });

  async function reporting(work) {
    fill(problem);
    await work().catch((error) => fill(problem, refused(error)));
  }

  function change(changed) {
    Object.assign(view, { page: 0 }, changed);
    reporting(refresh);
  }

  function download(label, ending) {
    async function save() {
      const { base64 } = await source.get("batch/download", { id, ending });
      saveAs(
        id + ending,
        Uint8Array.from(atob(base64), (character) => character.charCodeAt(0)),
      );
    }
    return h(
      "button.button",
      { title: "Download the rows of the completed items", onclick: () => reporting(save) },
      label,
    );
  }

  function header(name) {
    const isSorted = view.sort === name;
    const onclick = () => change({ sort: name, down: isSorted && !view.down ? "yes" : "" });
    const order = isSorted && (view.down ? "descending" : "ascending");
    return h("th", { "aria-sort": order }, h("button", { onclick }, name, icon("chevron")));
  }

  function cell(run, name, found) {
    if (!found) return h("td");
    const { text, mark, values, doubts } = found;
    if (!mark) return h("td", name === "item" ? h("a.mono", { href: href("runs", run) }, text) : h("span", text));
    const spots = [...doubts, ...values];
    const again = () => change({ page: view.page });
    const onclick = () =>
      spots.length > 1 ? showBeside(name, spotRows(run, spots, again)) : openSpot(run, spots[0], again);
    return h(`td.${mark}`, h("button", { onclick, title: text }, markGlyph(mark), h("span", text || "–")));
  }

  function rowsOf({ columns, rows }) {
    if (!columns.length) return empty("No results yet", "An item's rows show here once it has completed or asks.");
    if (!rows.length) return empty("No row matches", "Try fewer words, or another mark.");
    const own = (cells, name) => Object.hasOwn(cells, name) && cells[name];
    const row = ({ run, cells }) =>
      h(
        "tr",
        columns.map((name) => cell(run, name, own(cells, name))),
      );
    return h("table.table", h("thead", h("tr", columns.map(header))), h("tbody", rows.map(row)));
  }

  function chip(mark, total = 0) {
    const properties = { "aria-selected": String(view.mark === mark), onclick: () => change({ mark }) };
    const label = mark ? [markGlyph(mark), capitalised(MARKS[mark][0])] : "All";
    return h("button", properties, label, h("span.faint", number(total)));
  }

  function paging({ chosen, page, first, rows, unread }) {
    const last = first + rows.length;
    const turn = (label, to, disabled) => h("button.button", { disabled, onclick: () => change({ page: to }) }, label);
    const more = unread ? ` Reading ${count(unread, "more item")} in review…` : "";
    return [
      quiet(chosen ? `Rows ${number(first + 1)} to ${number(last)} of ${number(chosen)}.${more}` : more),
      chosen > rows.length && h(".buttons", turn("Previous", page - 1, !page), turn("Next", page + 1, last >= chosen)),
    ];
  }

  /** Says whether the batch has any rows. */
  async function refresh() {
    const mine = ++asked;
    const shown = await source.get("batch/table", { id, ...view });
    if (mine === asked) {
      paint(chips, [shown.totals, view.mark], () =>
        ["", ...Object.keys(MARKS)].map((mark) => chip(mark, shown.totals[mark])),
      );
      paint(grid, [shown.columns, shown.rows, view.sort, view.down], () => rowsOf(shown));
      paint(pager, { ...shown, rows: shown.rows.length }, () => paging(shown));
    }
    return shown.columns.length > 0;
  }

  const downloads = h(".buttons", download("CSV", ".csv"), download("Workbook", ".xlsx"));
  const toolbar = h(".toolbar", h("label.search", icon("search"), search, h("kbd", "/")), chips, downloads);
  return { element: h(".results", toolbar, problem, grid, pager), refresh, keys: { "/": () => search.focus() } };
}
