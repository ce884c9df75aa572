// Where answers come from: the Board's server, or the exported page itself.

import { exportedSource } from "./offline.js";

const exported = document.getElementById("exported");

export const source = exported ? exportedSource(JSON.parse(exported.textContent)) : serverSource();

function serverSource() {
  const token = takeToken();

  async function send(path, query, options = {}) {
    const headers = { authorization: `Bearer ${token}`, "content-type": "application/json" };
    const response = await fetch(`api/${path}?${new URLSearchParams(query)}`, { ...options, headers }).catch(() => {
      throw new Error("The Board's server isn't answering. Start it with `sklo board`.");
    });
    const answer = await response.json().catch(() => ({ error: "The Board's server failed. See its log." }));
    if (!response.ok) throw Object.assign(new Error(answer.error), { status: response.status });
    return answer;
  }

  return {
    get: (path, query = {}) => send(path, query),
    post: (path, query = {}) => send(path, query, { method: "POST" }),
    act: (action, form) => send(`actions/${action}`, {}, { method: "POST", body: JSON.stringify(form) }),
  };
}

/** The link's token is kept for this origin alone, and leaves the address so that a copied link doesn't carry it. */
function takeToken() {
  const given = new URLSearchParams(location.search).get("token");
  if (given) {
    remember("token", given);
    history.replaceState(null, "", location.pathname + location.hash);
  }
  return given ?? recall("token") ?? "";
}

export function remember(name, value) {
  try {
    localStorage.setItem(`sklo.${name}`, value);
  } catch {
    // A browser may forbid storage. The setting then lasts as long as the page.
  }
}

export function recall(name) {
  try {
    return localStorage.getItem(`sklo.${name}`);
  } catch {
    return null;
  }
}

/** Calls `task` again and again, each time after the milliseconds that it returns, until `signal` aborts. */
export async function poll(task, signal) {
  while (!signal.aborted) {
    const milliseconds = await task();
    if (source.exported) return;
    await new Promise((resolve) => setTimeout(resolve, document.hidden ? 3000 : milliseconds));
  }
}
