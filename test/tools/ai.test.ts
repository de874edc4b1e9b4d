import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import { generateText, isStepCount } from "ai";
import { expect, test } from "vitest";
// The built entry, whose schemas come from its own copy of zod.
import { createTools } from "../../dist/ai.js";
import { createRuntime } from "../../dist/index.js";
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
