import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, onTestFinished, test, vi } from "vitest";
import { prompt, resolveModel } from "../../src/model/index.ts";
import { anthropicAnswer, chunk, events, json, MESSAGE_START, openAiAnswer, scriptedProvider } from "./support.ts";

// The waits between attempts are recorded and skipped.
const waits = vi.hoisted(() => []);
vi.mock("node:timers/promises", async (original) => {
  const real = await original();
  return { ...real, setTimeout: (ms, _, options) => (options ? waits.push(ms) : real.setTimeout(ms)) };
});

const ask = (provider, settings = {}) => prompt(resolveModel(`${provider}/m`), "?", settings);
const claudeError = (type, message, more = {}) => ({ type: "error", error: { type, message, ...more } });
const whole = (finish_reason) => json(200, { choices: [{ message: { content: "Half" }, finish_reason }] });
const QUOTA = { error: { message: "No credit", type: "insufficient_quota", code: "project_spend_limit_exceeded" } };
const OVERLOADED = claudeError("overloaded_error", "Overloaded");

test.each([
  ...["error", "abort", "insufficient_system_resource", "new_reason"].flatMap((reason) => [
    [`the reason ${reason}`, "openai", openAiAnswer({ text: "Half", reason }), reason],
    [`the reason ${reason}, unstreamed`, "openai", whole(reason), reason],
  ]),
  ["no reason, unstreamed", "openai", whole(null), "no finish reason"],
  ["a stream that ends early", "openai", openAiAnswer({ text: "Half", reason: null }), "finish reason"],
  ["a stream that ends early", "anthropic", anthropicAnswer({ text: "Half", reason: null }), "ended early"],
  ["a stream that ends at its start", "anthropic", anthropicAnswer({ reason: null }), "ended early"],
  ["an empty stream", "anthropic", events(), "ended early"],
  ["a dropped connection", "openai", events(chunk({ content: "Half" }), (response) => response.destroy()), "broke off"],
  ["a pause", "anthropic", anthropicAnswer({ text: "Half", reason: "pause_turn" }), "pause_turn"],
  ["a call that never came", "openai", openAiAnswer({ reason: "tool_calls" }), "sent no call"],
  ["a refusal", "anthropic", anthropicAnswer({ reason: "refusal" }), "refused"],
  ["a refusal", "openai", events(chunk({ refusal: "I will not" }, "stop")), /refused.*I will not/],
  ["a filter", "openai", openAiAnswer({ reason: "content_filter" }), "content filter"],
  ["a full window", "anthropic", anthropicAnswer({ reason: "model_context_window_exceeded" }), "window is full"],
  [
    "a long prompt",
    "anthropic",
    json(400, claudeError("invalid_request_error", "prompt is too long")),
    "window is full",
  ],
  [
    "a long prompt",
    "openai",
    json(400, { error: { message: "No", code: "context_length_exceeded" } }),
    "window is full",
  ],
  ["an error in a 200", "openai", json(200, { error: { message: "Upstream fell" } }), /200.*error.*Upstream fell/],
  ["an error as text in a 200", "openai", json(200, { error: "Not loaded" }), "Not loaded"],
  ["an error in a 200", "anthropic", json(200, claudeError("odd", "Upstream fell")), /200.*error.*Upstream fell/],
  ["an error event", "openai", events(chunk({ content: "Half" }), { error: { message: "Fell", code: 502 } }), "Fell"],
  ["an error event", "anthropic", anthropicAnswer({ text: "Half", reason: null, after: OVERLOADED }), "Overloaded"],
  ["a web page", "openai", (response) => response.setHeader("content-type", "text/html").end("<h1>Log in"), "Log in"],
  ["a redirect", "anthropic", json(307, {}, { location: "/new?key=1" }), /redirects to \S+\/new\. /],
  ["a spent quota", "openai", json(429, QUOTA), /No credit.*billing\.$/],
  ["a spent quota in a 200", "openai", events(QUOTA), /No credit.*billing\.$/],
  [
    "a spend limit",
    "anthropic",
    json(429, claudeError("rate_limit_error", "Spent", { details: { error_code: "enforced_spend_limit_reached" } })),
    "billing",
  ],
  ["a wait past the deadline", "openai", json(429, {}, { "retry-after": "3600" }), "wait of 3600 s"],
])("%s from %s is a MODEL_ERROR that names it, and is not sent again", async (_, provider, reply, cause) => {
  const { bodies } = await scriptedProvider(reply);
  expect((await ask(provider)).error).toEqual({ code: "MODEL_ERROR", message: expect.stringMatching(cause) });
  expect(bodies).toMatchObject([{ stream: true }]);
});

test.each([
  ["a server that does not stream", whole("stop")],
  [
    "one that gives its events no type",
    (response) => response.end(`data: ${JSON.stringify(chunk({ content: "Half" }, "stop"))}\n\n`),
  ],
  ["one that says eos", openAiAnswer({ text: "Half", reason: "eos" })],
])("%s is understood", async (_, reply) => {
  const { bodies } = await scriptedProvider(reply);
  expect(await ask("openai")).toMatchObject({ ok: true, text: "Half" });
  expect(bodies).toHaveLength(1);
});

test.each([
  ["Retry-After in seconds", json(429, {}, { "retry-after": "90" }), 90_000],
  ["Retry-After as a date", json(503, {}, { "retry-after": "Tue, 01 Jan 2030 00:02:00 GMT" }), 120_000],
  ["retry-after-ms", json(429, {}, { "retry-after": "1", "retry-after-ms": "61000" }), 61_000],
  ["an overload before any answer", events(MESSAGE_START, OVERLOADED), 2_000],
  ["a connection that is dropped before any answer", (response) => response.destroy(), 2_000],
])("%s is waited out", async (_, reply, waitMs) => {
  await scriptedProvider(reply, anthropicAnswer({ text: "Now" }));
  vi.setSystemTime("2030-01-01T00:00:00Z");
  onTestFinished(() => vi.useRealTimers());
  expect(await ask("anthropic")).toMatchObject({ ok: true, text: "Now" });
  expect(waits.at(-1)).toBe(waitMs);
});

test("an answer may take longer than any one silence, and one that falls silent is hung up on", async () => {
  const thinking = Array(12).fill((response) => response.write(": thinking\n\n") && sleep(50));
  const hungUp = Promise.withResolvers();
  const stall = (response) => once(response, "close").then(hungUp.resolve);
  const { bodies } = await scriptedProvider(
    events(thinking, chunk({ content: "Done" }, "stop")),
    events(chunk({ content: "A" }), stall),
  );
  expect(await ask("openai", { silenceMs: 500 })).toMatchObject({ ok: true, text: "Done" });
  expect((await ask("openai", { silenceMs: 300 })).error).toMatchObject({
    code: "TIMEOUT",
    message: expect.stringContaining("sent nothing"),
  });
  await hungUp.promise;
  expect(bodies).toHaveLength(2);
});

test("an answer without end is given up", async () => {
  await scriptedProvider(events(Array(17).fill(chunk({ content: "a".repeat(2 ** 20) }))));
  expect((await ask("openai")).error.message).toContain("over 16 MB");
});

test("ANTHROPIC_AUTH_TOKEN is sent as a bearer token, in place of the key", async () => {
  const { received } = await scriptedProvider(anthropicAnswer({ text: "Hi" }));
  vi.stubEnv("ANTHROPIC_AUTH_TOKEN", "token");
  expect(await ask("anthropic")).toMatchObject({ ok: true });
  expect(received[0].headers.authorization).toBe("Bearer token");
  expect(received[0].headers).not.toHaveProperty("x-api-key");
});

test("a request goes through the proxy that the variables name, and the host's dispatcher stays", async () => {
  const dispatchers = () => [1, 2].map((version) => globalThis[Symbol.for(`undici.globalDispatcher.${version}`)]);
  new Response();
  const before = dispatchers();
  const proxy = await scriptedProvider(openAiAnswer({ text: "By proxy" }));
  const direct = await scriptedProvider(openAiAnswer({ text: "Direct" }));
  vi.stubEnv("http_proxy", proxy.origin);
  vi.stubEnv("no_proxy", "other.test");
  expect(await ask("openai")).toMatchObject({ text: "By proxy" });
  expect(proxy.received[0].url).toBe(`${direct.origin}/chat/completions`);
  vi.stubEnv("no_proxy", "127.0.0.1");
  expect(await ask("openai")).toMatchObject({ text: "Direct" });
  for (const [index, dispatcher] of dispatchers().entries()) expect(dispatcher).toBe(before[index]);
});

test("no lone surrogate reaches a provider", async () => {
  const { bodies } = await scriptedProvider(anthropicAnswer({ text: "Hi" }));
  await prompt(resolveModel("anthropic/m"), "a\ud83d", { system: "\ude00b" });
  expect(bodies[0]).toMatchObject({ system: [{ text: "\ufffdb" }], messages: [{ content: [{ text: "a\ufffd" }] }] });
});
