// Reads a request from the bytes that were sent, in any provider's dialect, so the page shows what the model got.

import { parse } from "./exact.js";

const VARIABLE = /(\$\{\w+(?::-[\w .-]*)?\})/;
const OPAQUE = "(opaque reasoning, sent back as the server gave it)";

export function readRequest(body) {
  const { messages, input, tools = [], system, instructions, ...options } = parse(body);
  const prompt = system ?? instructions;
  const all = [...(prompt == null ? [] : [{ role: "system", content: prompt }]), ...(messages ?? input ?? [])];
  return { messages: all.flatMap(readMessage), tools: tools.map((tool) => tool.function ?? tool), options };
}

function message(role, fields) {
  return { role, text: "", reasoning: "", calls: [], ...fields };
}

function textOf(content) {
  if (!Array.isArray(content)) return content ?? "";
  const text = (block) => block.text ?? (block.type.includes("image") ? "(an image)" : null);
  return content.map(text).filter(Boolean).join("\n\n");
}

/** The Responses API makes an item of each call, result and reasoning. */
function readMessage(item) {
  switch (item.type) {
    case "function_call":
      return message("assistant", { calls: [{ id: item.call_id, name: item.name, given: item.arguments }] });
    case "function_call_output":
      return message("tool", { text: textOf(item.output), callId: item.call_id });
    case "reasoning":
      return message("assistant", { reasoning: textOf(item.content) || textOf(item.summary) || OPAQUE });
    default:
      return Array.isArray(item.content) ? readBlocks(item) : readPlain(item);
  }
}

function readPlain({ role, content, tool_calls, tool_call_id, ...rest }) {
  const calls = (tool_calls ?? []).map(({ id, function: { name, arguments: given } }) => ({ id, name, given }));
  const isSigned = rest.reasoning_details || tool_calls?.some((call) => call.extra_content);
  const reasoning = rest.thinking || rest.reasoning_content || rest.reasoning || (isSigned ? OPAQUE : "");
  return message(role, { text: textOf(content), reasoning, calls, callId: tool_call_id });
}

/** Anthropic puts results, calls, reasoning and texts in blocks of one message. */
function readBlocks({ role, content }) {
  const ofType = (...types) => content.filter((block) => types.includes(block.type));
  const results = ofType("tool_result").map((b) => message("tool", { text: textOf(b.content), callId: b.tool_use_id }));
  const calls = ofType("tool_use").map(({ id, name, input }) => ({ id, name, given: input }));
  const thoughts = ofType("thinking", "redacted_thinking").map((block) => block.thinking || OPAQUE);
  const own = message(role, { text: textOf(content), reasoning: thoughts.join("\n\n"), calls });
  return own.text || own.reasoning || calls.length ? [...results, own] : results;
}

/** How many messages two requests start with in common. */
export function sharedMessages(earlier, later) {
  const at = later.findIndex((message, index) => JSON.stringify(message) !== JSON.stringify(earlier[index]));
  return at < 0 ? later.length : at;
}

/** A command that sends the same request. It names the key's variable: the key itself is never recorded. */
export function curl(url, body, { provider, api_key_env: variable, headers: own }) {
  const quoted = (text) => `'${text.replaceAll("'", "'\\''")}'`;
  const escaped = (found) => `\\u${found.charCodeAt(0).toString(16).padStart(4, "0")}`;
  const isAnthropic = provider === "anthropic";
  const headers = new Map([["content-type", "application/json"]]);
  if (isAnthropic) headers.set("anthropic-version", "2023-06-01");
  if (variable && isAnthropic) headers.set("x-api-key", `\${${variable}}`);
  else if (variable) headers.set("authorization", `Bearer \${${variable}}`);
  for (const [name, value] of Object.entries(own ?? {})) headers.set(name.toLowerCase(), value);
  const withVariables = (part, at) => (at % 2 ? `"${part}"` : part && quoted(part));
  const word = (text) => text.split(VARIABLE).map(withVariables).join("");
  const flags = [...headers].map(([name, value]) => `-H ${word(`${name}: ${value}`)}`);
  const sent = quoted(body.replace(/[\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g, escaped));
  return [`printf %s ${sent} | curl -sSN ${quoted(url)}`, ...flags, "--data-binary @-"].join(" \\\n  ");
}
