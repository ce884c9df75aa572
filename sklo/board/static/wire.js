// Reads a request from the bytes that were sent, in any provider's dialect, so the page shows what the model got.

export function readRequest(body) {
  const { messages = [], tools = [], system, ...options } = JSON.parse(body);
  const all = system == null ? messages : [{ role: "system", content: system }, ...messages];
  return { messages: all.flatMap(readMessage), tools: tools.map((tool) => tool.function ?? tool), options };
}

/** Anthropic puts results, calls and texts in blocks of one message. */
function readMessage({ role, content, tool_calls = [], tool_call_id }) {
  if (!Array.isArray(content)) {
    const calls = tool_calls.map(({ id, function: { name, arguments: given } }) => ({ id, name, given }));
    return [{ role, text: content ?? "", calls, callId: tool_call_id }];
  }
  const ofType = (type) => content.filter((block) => block.type === type);
  const results = ofType("tool_result").map((b) => ({
    role: "tool",
    text: b.content,
    calls: [],
    callId: b.tool_use_id,
  }));
  const calls = ofType("tool_use").map(({ id, name, input }) => ({ id, name, given: input }));
  const text = ofType("text")
    .map((block) => block.text)
    .join("\n\n");
  return text || calls.length ? [...results, { role, text, calls }] : results;
}

/** How many messages two requests start with in common. */
export function sharedMessages(earlier, later) {
  const at = later.findIndex((message, index) => JSON.stringify(message) !== JSON.stringify(earlier[index]));
  return at < 0 ? later.length : at;
}

/** A command that sends the same request. It names the key's variable: the key itself is never recorded. */
export function curl(url, body, { provider, api_key_env: variable }) {
  const quoted = (text) => `'${text.replaceAll("'", "'\\''")}'`;
  const escaped = (found) => `\\u${found.charCodeAt(0).toString(16).padStart(4, "0")}`;
  const isAnthropic = provider === "anthropic";
  const headers = [
    quoted("content-type: application/json"),
    isAnthropic && quoted("anthropic-version: 2023-06-01"),
    variable && (isAnthropic ? `"x-api-key: $${variable}"` : `"authorization: Bearer $${variable}"`),
  ];
  const flags = headers.filter(Boolean).map((header) => `-H ${header}`);
  const sent = quoted(body.replace(/[\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g, escaped));
  return [`printf %s ${sent} | curl -sSN ${quoted(url)}`, ...flags, "--data-binary @-"].join(" \\\n  ");
}
