import { createAnthropic } from "@ai-sdk/anthropic";
import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import { generateText, isStepCount, streamText } from "ai";
import { expect, test } from "vitest";
// The built entry, whose schemas come from its own copy of zod.
import { createTools } from "../../dist/ai.js";
import { createRuntime } from "../../dist/index.js";
import { anthropicAnswer, scriptedProvider } from "../model/support.ts";
import { folder, snapshot } from "../support/folders.ts";
import { calls, mockModel } from "../support/model.ts";

test("generateText drives the tools, and its work arrives as a plan", async () => {
  const root = folder({ "a.txt": "old", ".env": "KEY=1" });
  const before = snapshot(root);
  const { env, requests } = await mockModel(
    calls(["edit", { path: "a.txt", oldText: "old", newText: "new" }]),
    calls(["bash", { command: "cat a.txt" }], ["read", { path: ".env" }]),
    "done",
  );
  await using runtime = await createRuntime({ root, state: folder() });
  const { tools, plan } = await createTools(runtime);
  const model = createOpenAICompatible({ name: "local", baseURL: env.OPENAI_BASE_URL })("m");
  const { text } = await generateText({ model, tools, prompt: "Go", stopWhen: isStepCount(5) });

  expect(text).toBe("done");
  expect(requests[0].tools[0].function.parameters).toMatchObject({
    required: ["path"],
    properties: { path: { type: "string", description: expect.any(String) } },
  });
  expect(requests[2].messages.slice(-2).map(({ content }) => content)).toEqual([
    "new",
    expect.stringContaining("Refused"),
  ]);
  expect(plan().operations).toMatchObject([{ kind: "overwrite", path: "a.txt" }]);
  expect(snapshot(root)).toEqual(before);
});

test.each([
  [{}, [{ type: "text" }, { type: "image", source: { media_type: "image/gif", data: "R0lGODlh" } }]],
  [{ images: false }, expect.stringContaining("cannot be shown")],
])("with %j, an image that is read reaches the model as %j", async (options, content) => {
  const read = anthropicAnswer({ calls: [["read", '{"path":"a.gif"}']], reason: "tool_use" });
  const { origin, bodies } = await scriptedProvider(read, anthropicAnswer({ text: "A picture" }));
  await using runtime = await createRuntime({ root: folder({ "a.gif": "GIF89a" }), state: folder() });
  const { tools } = await createTools(runtime, options);
  const model = createAnthropic({ baseURL: origin, apiKey: "key" })("m");
  await streamText({ model, tools, prompt: "Look", maxOutputTokens: 99, stopWhen: isStepCount(2) }).consumeStream();
  expect(bodies[1].messages.at(-1).content).toMatchObject([{ type: "tool_result", content }]);
});
