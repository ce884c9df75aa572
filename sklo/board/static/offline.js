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

  let unpacked = null;

  function texts() {
    const bytes = () => Uint8Array.from(atob(data.texts), (character) => character.charCodeAt(0));
    unpacked ??= new Response(new Blob([bytes()]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
    return unpacked;
  }

  async function search({ query }) {
    const found = Object.entries(await texts()).filter(([, text]) => text.toLowerCase().includes(query.toLowerCase()));
    return { keys: found.map(([key]) => key) };
  }

  function kept(kind, name) {
    if (!Object.hasOwn(data[kind], name)) throw new Error("The export holds no more of it.");
    return data[kind][name];
  }

  function passage({ source }) {
    const [path, first, last] = JSON.parse(source);
    return kept("passages", `${first}-${last} ${path}`);
  }

  const answers = {
    "run/passage": passage,
    "run/page": (query) => kept("pages", `${passage(query).page} ${JSON.parse(query.source)[0]}`),
    "run/query": ({ sql }) => kept("queries", sql),
    run: () => data.run,
    "run/node": node,
    "run/request": request,
    "run/search": search,
    "run/text": async ({ key }) => ({ text: (await texts())[key] ?? "" }),
  };
  return {
    exported: { id: data.run.report.id, time: data.time, version: data.version },
    get: async (path, query) => answers[path]?.(query) ?? data.tabs[path.replace("run/", "")],
  };
}
