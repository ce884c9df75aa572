// A round: what the model got and what it gave, then the same as bytes on the wire.

import { code, json, jsonText, members, reply } from "./code.js";
import { fill, h } from "./dom.js";
import { holdsSought } from "./finding.js";
import { bytes, count, duration, number, oneLine, percent } from "./format.js";
import { liveReply } from "./live.js";
import { costs, heading, nodeList, nodeName } from "./nodes.js";
import { source } from "./source.js";
import { copyButton, facts, fold, later, meter, notice, quiet, section, switcher, tag } from "./widgets.js";
import { curl, readRequest, sharedMessages } from "./wire.js";

let chosenView = "Messages";

export async function roundDetail(run, node) {
  const role = run.role(node.role);
  const [requests, responses] = [node.all("provider.request"), node.all("provider.response")];
  const [sent, received] = [requests.at(-1), responses[requests.length - 1]];
  const read = (ref) => ref && run.request(ref).catch((error) => error);
  const [body, earlier] = await Promise.all([read(sent.request), read(node.earlier_request)]);
  const isKnown = typeof body === "string";
  const request = isKnown ? readRequest(body) : { messages: [], tools: [], options: {} };
  const before = typeof earlier === "string" ? readRequest(earlier).messages : [];
  const views = {
    Messages: () => [messages(request.messages, before), answer(run, node, received)],
    "tools[]": () => tools(request.tools),
    Options: () => options(sent, role, request.options),
    Raw: () => requests.map((one, at) => attempt(run, one, responses[at], at === requests.length - 1)),
    Template: role.provider === "ollama" && isKnown && !source.exported && (() => template(run, sent.request)),
  };
  const asCurl = isKnown && copyButton("Copy as curl", () => curl(sent.url, body, role));
  const [bar, view] = switcher(views, chosenView, (name) => (chosenView = name));
  return [
    heading({ ...node, role: "worker" }, nodeName(node), tag(sent.model ?? "unknown model")),
    costs(node.metrics, {
      Retries: node.metrics.retries || null,
      Context: context(received, node.context_size ?? role.context_size),
    }),
    responses
      .filter((one) => one.fault)
      .map((one) => notice("bad", `Attempt ${one.attempt} failed: ${one.fault.message}`)),
    node.all("reply.rejected").map(({ problem }) => notice("bad", `The reply is invalid: ${problem}`)),
    body instanceof Error && notice("bad", body.message),
    !body && received && notice("warn", "The worker was lost before it recorded this request."),
    h(".toolbar", bar, asCurl),
    view,
  ];
}

function context(received, size) {
  const used = received?.prompt_tokens;
  if (used == null) return null;
  return size ? meter(used, size, `${percent(used / size)} of ${number(size)}`) : "size unknown";
}

function messages(all, before) {
  const shared = sharedMessages(before, all);
  const rows = (from, to, isNew) => all.slice(from, to).map((one, at) => message(one, from + at, isNew));
  const rewritten = shared < before.length && shared < all.length;
  return section(
    `Sent · ${count(all.length, "message")}`,
    shared > 0 &&
      fold("earlier", `${count(shared, "message")} as in the request before`, () => rows(0, shared, false), shared < 3),
    rewritten && quiet("From here on the request differs from the one before it, so a prompt cache can't help."),
    rows(shared, all.length, true),
  );
}

function message({ role, text, reasoning, calls, callId }, index, isNew) {
  const written = (given) => (typeof given === "string" ? given : JSON.stringify(given));
  const summary = [
    h("span.index", index),
    h("b", role),
    callId && h("span.mono.faint", callId),
    h("span.note", oneLine(text || calls.map((call) => call.name).join(", ") || reasoning)),
    reasoning && tag("reasoning"),
    isNew && tag("new", "new"),
  ];
  const render = () => [
    reasoning && section("Reasoning, sent back", h(".reasoning", code(reasoning))),
    (text || !(calls.length || reasoning)) && (role === "assistant" ? reply(text) : code(text)),
    calls.map((call) => jsonText(`${call.name} ${written(call.given)}`)),
  ];
  const isOpen = (isNew && role !== "assistant") || holdsSought(text);
  return h(`.message.${isNew ? "new" : ""}`, fold(`message ${index}`, summary, render, isOpen));
}

function answer(run, node, received) {
  if (!received) return section("Reply", liveReply());
  const calls = run.children(node.key);
  return [
    received.reasoning && section("Reasoning", h(".reasoning", code(received.reasoning))),
    section(
      `Reply${received.finish_reason ? ` · ${received.finish_reason}` : ""}`,
      received.text && reply(received.text),
      calls.length > 0 && nodeList(run, calls),
      !received.text && !calls.length && quiet("No text and no tool call."),
      received.normalised.map((note) => notice("note", `The runtime ${note}`)),
    ),
  ];
}

function tools(offered) {
  if (!offered.length) return quiet("This request offered no tools.");
  return toolList(offered);
}

export function toolList(offered) {
  const summary = (tool) => [h("b.mono", tool.name), h("span.note", tool.description)];
  return offered.map((tool) =>
    h(
      ".message",
      fold(`tool ${tool.name}`, summary(tool), () => json(tool, { whole: true })),
    ),
  );
}

function options(sent, role, given) {
  return [
    facts({ Provider: role.provider, URL: sent.url, Key: role.api_key_env && `from $${role.api_key_env}` }),
    members(given),
  ];
}

function attempt(run, sent, received, isLast) {
  const size = (text) => bytes(new Blob([text]).size);
  const outcome = !received ? "in flight" : received.status ? `HTTP ${received.status}` : "no response";
  const summary = [
    h("b", `Attempt ${sent.attempt}`),
    tag(outcome, !received ? "" : received.fault ? "bad" : "good"),
    h("span.note", received?.fault?.message),
    received?.seconds != null && h("span.faint", duration(received.seconds)),
  ];
  const requestPart = async () => {
    const body = await run.request(sent.request);
    return section(`Request · POST ${sent.url} · ${size(body)}`, jsonText(body));
  };
  const render = () => [
    sent.request ? later(requestPart()) : quiet("The request was not recorded."),
    received?.status && section(`Response · ${size(received.body)}`, code(received.body)),
    received?.redacted && notice("note", "A configured credential was masked in this response."),
    received?.body_base64 && section("Response in base64, since it is not UTF-8", code(received.body_base64)),
  ];
  return h(".message", fold(`attempt ${sent.seq}`, summary, render, isLast));
}

function template(run, ref) {
  const result = h("");
  const ask = async () => code((await source.post("run/template", { id: run.id, ref })).prompt, { whole: true });
  return [
    quiet("Ollama can show the text that its chat template makes of this request. It loads the model to do so."),
    h("button.button", { onclick: () => fill(result, later(ask())) }, "Render the prompt"),
    result,
  ];
}
