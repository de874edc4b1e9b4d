import { LLMock } from "@copilotkit/aimock";
import { onTestFinished } from "vitest";
import { setVariables } from "./variables.ts";

const USAGE = { prompt_tokens: 100, completion_tokens: 10, total_tokens: 110, input_tokens: 100, output_tokens: 10 };

/** A reply that calls tools: `calls(["read", { path: "a.txt" }], ["ls", {}])`. */
export function calls(...list) {
  return { toolCalls: list.map(([name, input = {}]) => ({ name, arguments: JSON.stringify(input) })) };
}

/** A reply that is an HTTP error. A 429 asks to be tried again at once. */
export function failure(status, message = "The provider is unwell") {
  return { error: { message }, status, retryAfter: 0 };
}

/** A reply that never comes. */
export function stall() {
  return new Promise(() => {});
}

/**
 * A model on loopback that speaks OpenAI's and Anthropic's protocols. It gives `replies` in order, and then the last
 * for ever. A reply is text, `calls(...)`, `failure(...)`, `stall`, or a function from the request (always in OpenAI's
 * shape) to any of those. Each one reports 100 tokens in and 10 out.
 */
export async function startModel(...replies) {
  const server = new LLMock({ port: 0, host: "127.0.0.1", logLevel: "silent", journalMaxEntries: 1 });
  const requests = [];
  server.addFixture({
    match: { predicate: () => true },
    async response(request) {
      const next = replies[Math.min(requests.push(request), replies.length) - 1];
      const reply = typeof next === "function" ? await next(request) : next;
      return { usage: USAGE, ...(typeof reply === "string" ? { content: reply } : reply) };
    },
  });
  const url = await server.start();
  const env = {
    OPENAI_BASE_URL: `${url}/v1`,
    OPENAI_API_KEY: "test-key",
    ANTHROPIC_BASE_URL: url,
    ANTHROPIC_API_KEY: "test-key",
  };
  const stop = () => {
    // The mock would wait for idle connections to time out.
    server.serverInstance.server.closeAllConnections();
    return server.stop();
  };
  return { url, env, requests, server, stop };
}

/** `startModel` for one test. `openai/ANY` and `anthropic/ANY` reach it, from this process and from its children. */
export async function mockModel(...replies) {
  const model = await startModel(...replies);
  setVariables(model.env);
  onTestFinished(model.stop);
  return model;
}
