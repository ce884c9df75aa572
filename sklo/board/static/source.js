// Where answers come from: the Board's server, or the exported page itself.

import { parse } from "./exact.js";
import { exportedSource } from "./offline.js";

const exported = document.getElementById("exported");

/** @type {any} */
export const source = exported ? exportedSource(parse(exported.textContent)) : serverSource();

function serverSource() {
  const token = takeToken();

  async function send(path, query, options = {}) {
    const headers = { authorization: `Bearer ${token}`, "content-type": "application/json" };
    const response = await fetch(`api/${path}?${new URLSearchParams(query)}`, { ...options, headers }).catch(() => {
      const starter = recall("starter") ?? "sklo up";
      throw refusal(`The Board's server isn't answering. Start it with \`${starter}\`.`, 503);
    });
    const answer = await response
      .text()
      .then(parse)
      .catch(() => ({ error: "The Board's server failed. See its log." }));
    if (!response.ok) throw refusal(answer.error, response.status);
    return answer;
  }

  return {
    get: (path, query = {}) => send(path, query),
    post: (path, query = {}) => send(path, query, { method: "POST" }),
    act: (action, form) => send(`actions/${action}`, {}, { method: "POST", body: JSON.stringify(form) }),
  };
}

function refusal(message, status) {
  return Object.assign(new Error(message), { status });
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
