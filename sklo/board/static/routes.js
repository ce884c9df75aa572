// Every view has an address after the #, so that it can be linked to, in an export too.

export function href(...parts) {
  return `#/${parts
    .filter((part) => part != null)
    .map(encodeURIComponent)
    .join("/")}`;
}

export function currentRoute() {
  const [path, query] = location.hash.replace(/^#\/?/, "").split("?");
  return { parts: path.split("/").filter(Boolean).map(decoded), query: new URLSearchParams(query) };
}

function decoded(part) {
  try {
    return decodeURIComponent(part);
  } catch {
    return part;
  }
}

/** Goes there without adding to the browser's history, as j and k would flood it. */
export function replaceRoute(address) {
  history.replaceState(null, "", address);
  dispatchEvent(new HashChangeEvent("hashchange"));
}
