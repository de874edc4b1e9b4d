import { serve } from "../http/server.ts";
import { setVariables } from "../support/variables.ts";

/** A reply of server-sent events. One that is a function is called with the response, and may wait or end it. */
export function events(...list) {
  return async (response) => {
    response.writeHead(200, { "content-type": "text/event-stream" });
    for (const event of list.flat()) {
      if (typeof event === "function") await event(response);
      else await new Promise((resolve) => response.write(`data: ${JSON.stringify(event)}\n\n`, resolve));
    }
    response.end();
  };
}

export function json(status, body, headers = {}) {
  return (response) =>
    response.writeHead(status, { "content-type": "application/json", ...headers }).end(JSON.stringify(body));
}

export const chunk = (delta, finish_reason = null) => ({ choices: [{ delta, finish_reason }] });

/** In both protocols, a call is its name and its arguments as text, and a reason of null ends the stream early. */
export function openAiAnswer({ text = "", calls = [], reason = "stop" }) {
  const tool_calls = calls.map(([name, input], index) => ({
    index,
    id: `c${index}`,
    function: { name, arguments: input },
  }));
  return events(chunk({ content: text, tool_calls }), reason === null ? [] : chunk({}, reason));
}

export const MESSAGE_START = { type: "message_start", message: { id: "m", usage: { input_tokens: 7 } } };

export function anthropicAnswer({ text = "", calls = [], reason = "end_turn", after = [] }) {
  const blocks = [
    ...(text
      ? [
          [
            { type: "text", text: "" },
            { type: "text_delta", text },
          ],
        ]
      : []),
    ...calls.map(([name, partial_json], index) => [
      { type: "tool_use", id: `c${index}`, name, input: {} },
      { type: "input_json_delta", partial_json },
    ]),
  ].flatMap(([content_block, delta], index) => [
    { type: "content_block_start", index, content_block },
    { type: "content_block_delta", index, delta },
    { type: "content_block_stop", index },
  ]);
  const end = [
    { type: "message_delta", delta: { stop_reason: reason }, usage: { output_tokens: 3 } },
    { type: "message_stop" },
  ];
  return events(MESSAGE_START, blocks, reason === null ? after : end);
}

/** Gives `replies` in order, and then the last for ever. `openai/ANY` and `anthropic/ANY` reach it. */
export async function scriptedProvider(...replies) {
  const bodies = [];
  const served = await serve(({ body }, response) =>
    replies[Math.min(bodies.push(JSON.parse(body)), replies.length) - 1](response),
  );
  const env = { OPENAI_BASE_URL: served.origin, ANTHROPIC_BASE_URL: served.origin, ANTHROPIC_AUTH_TOKEN: "" };
  setVariables({ ...env, OPENAI_API_KEY: "key", ANTHROPIC_API_KEY: "key" });
  return { ...served, bodies };
}
