// Answers the page's questions from the data in an export, as the server would.

export function exportedSource(data) {
  /** The links from a request's last message back to its first. */
  function* linksOf(ref) {
    for (let link = data.requests[ref][1]; link >= 0; link = data.links[link][0]) yield link;
  }

  const pieceAt = (link) => data.pieces[data.links[link][1]];

  function request({ ref }) {
    if (typeof data.requests[ref] === "string") throw new Error(data.requests[ref]);
    return { body: data.pieces[data.requests[ref][0]] + [...linksOf(ref)].reverse().map(pieceAt).join("") };
  }

  function node({ key }) {
    if (!Object.hasOwn(data.nodes, key)) throw new Error(`This run has no '${key}'. Choose a row of its trace.`);
    return data.nodes[key];
  }

  function search({ query }) {
    const wanted = query.toLowerCase();
    const sent = new Set();
    const holds = (value) =>
      typeof value === "string" ? value.toLowerCase().includes(wanted) : Object.values(value ?? {}).some(holds);

    function newlySent(ref) {
      if (!Array.isArray(data.requests[ref])) return [];
      const head = data.pieces[data.requests[ref][0]];
      const pieces = sent.has(head) ? [] : [head];
      sent.add(head);
      for (const link of linksOf(ref)) {
        if (sent.has(link)) break;
        sent.add(link);
        pieces.push(pieceAt(link));
      }
      return pieces;
    }

    const textsOf = ({ type, time, body, response, request, ...fields }) => [fields, newlySent(request)];
    const found = Object.values(data.nodes).filter((at) => holds([at.label, at.note, at.events.map(textsOf)]));
    return { keys: found.map((at) => at.key) };
  }

  const answers = { run: () => data.run, "run/node": node, "run/request": request, "run/search": search };
  return {
    exported: { id: data.run.report.id, time: data.time, version: data.version },
    get: async (path, query) => answers[path]?.(query) ?? data.tabs[path.replace("run/", "")],
  };
}
