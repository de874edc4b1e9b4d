import fs from "node:fs";
import { describe, expect, test } from "vitest";
import { setUpAgents } from "../formats/markdown/support.ts";
import { SORTER } from "../formats/pia/fixtures.ts";
import { setUpWorkflows } from "../formats/yon/support.ts";
import { folder } from "../support/folders.ts";
import { safeworld, setUp } from "../support/runtime.ts";
import { anthropicAnswer, chunk, events, json, MESSAGE_START, openAiAnswer, scriptedProvider } from "./support.ts";

const write = (path) => ["write", JSON.stringify({ path, content: "x" })];

describe.each([
  ["openai/m", openAiAnswer, "length"],
  ["anthropic/m", anthropicAnswer, "max_tokens"],
])("on %s", (model, answer, reason) => {
  test.each([
    ["is not JSON", '{"path":"b.txt","content":"ha'],
    ["still parses", write("b.txt")[1]],
  ])("a call that the token limit cut, and that %s, is not run, and the model is told", async (_, input) => {
    const { run } = await setUpAgents();
    const cut = answer({ calls: [write("a.txt"), ["write", input]], reason });
    const { bodies } = await scriptedProvider(cut, answer({ text: "Done" }));
    const { ok, plan } = await run("coder", { model, maxOutputTokens: 77 });
    expect([ok, plan.operations]).toMatchObject([true, [{ path: "a.txt" }]]);
    expect(bodies[0].max_tokens).toBe(77);
    // Providers reject a conversation in which a call's arguments are not an object.
    const { content, tool_calls } = bodies[1].messages.find(({ role }) => role === "assistant");
    expect(tool_calls ? JSON.parse(tool_calls[1].function.arguments) : content[1].input).toBeTypeOf("object");
    expect(JSON.stringify(bodies[1].messages.at(-1))).toContain("output token limit");
  });

  test("a model that is cut three times in a row is stopped, and the flag is named", async () => {
    const { run } = await setUpAgents();
    await scriptedProvider(answer({ calls: [write("a.txt")], reason }));
    const error = { code: "MODEL_ERROR", message: expect.stringContaining("--max-output-tokens") };
    expect(await run("coder", { model })).toMatchObject({ error, plan: null, usage: { requests: 3 } });
  });
});

test("Anthropic is asked to cache the prompt, the last request and this one", async () => {
  const { run } = await setUpAgents();
  const step = anthropicAnswer({ calls: [["ls", "{}"]], reason: "tool_use" });
  const { bodies } = await scriptedProvider(step, step, step, anthropicAnswer({ text: "Done" }));
  await run("scout", { model: "anthropic/m" });
  const marked = ({ messages }) =>
    messages.flatMap(({ content }, index) => (content.at(-1).cache_control ? index : []));
  expect(bodies.map(marked)).toEqual([[0], [0, 2], [2, 4], [4, 6]]);
  expect(bodies[3].system).toMatchObject([{ cache_control: { type: "ephemeral" } }]);
});

test("run --commit commits nothing of a job that the provider aborted", async () => {
  const place = { root: folder(), state: folder(), env: { HOME: folder() } };
  const { bodies } = await scriptedProvider(
    openAiAnswer({ calls: [write("a.txt")], reason: "tool_calls" }),
    openAiAnswer({ text: "Now for b", reason: "abort" }),
  );
  const { status, json } = await safeworld(
    place,
    "run coder --task Go --model openai/m --max-output-tokens 9 --commit --json",
  );
  expect([status, json().error.code, bodies[0].max_tokens]).toEqual([1, "MODEL_ERROR", 9]);
  expect(fs.readdirSync(place.root)).toEqual([]);
});

describe.each([
  [
    "a .pia agent",
    "MODEL_ERROR",
    async () => {
      const { runtime } = await setUp({ "s.pia": SORTER.replace("budget: 2", "budget: 2\n  retries: 1") });
      return runtime.run({ file: "s.pia", model: "openai/m" });
    },
  ],
  [
    "a workflow",
    "E107",
    async () => {
      const { run } = await setUpWorkflows({});
      return run(["a ai.prompt args=[task=Go]", "@RETRY target=a max=1 delay_ms=0"], { model: "openai/m" });
    },
  ],
])("%s that may retry", (_, code, run) => {
  const text = '{"subject": "Paper jam", "urgency": "high"}';

  test("takes no answer that ended for an unknown reason", async () => {
    const { bodies } = await scriptedProvider(openAiAnswer({ text, reason: "abort" }));
    expect((await run()).error).toMatchObject({ code, message: expect.stringContaining("abort") });
    expect(bodies).toHaveLength(2);
  });

  test("does not retry a spent quota", async () => {
    const { bodies } = await scriptedProvider(json(429, { error: { message: "No", code: "insufficient_quota" } }));
    expect((await run()).error.message).toContain("billing");
    expect(bodies).toHaveLength(1);
  });

  test("waits as long as the provider asks", async () => {
    let isOpen = false;
    const limited = (response) => {
      setTimeout(() => (isOpen = true), 100);
      json(429, {}, { "retry-after-ms": "150" })(response);
    };
    await scriptedProvider(limited, (response) => (isOpen ? openAiAnswer({ text }) : json(429, {}))(response));
    expect((await run()).error).toBeNull();
  });
});

test.each([
  ["openai/m", "'length'", [chunk({ content: "Half" }, "length"), chunk({}, "stop")]],
  ["openai/m", "'error'", [chunk({ content: "Half" }, "error"), chunk({}, "stop")]],
  [
    "openai/m",
    "Upstream",
    [{ choices: [{ delta: { content: "Half" }, finish_reason: "stop", error: { message: "Upstream" } }] }],
  ],
  [
    "anthropic/m",
    "tool call",
    [
      MESSAGE_START,
      { type: "content_block_start", index: 0, content_block: { type: "tool_use", id: "c", name: "write", input: {} } },
      { type: "message_delta", delta: { stop_reason: "end_turn" }, usage: { output_tokens: 3 } },
      { type: "message_stop" },
    ],
  ],
])("on %s, a final stop does not hide an earlier %s fault", async (model, cause, list) => {
  const { run } = await setUpAgents();
  await scriptedProvider(events(list));
  const error = { code: "MODEL_ERROR", message: expect.stringContaining(cause) };
  expect(await run("coder", { model })).toMatchObject({ error });
});
