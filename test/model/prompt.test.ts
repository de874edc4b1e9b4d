import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { prompt, resolveModel } from "../../src/model/index.ts";
import { failure, mockModel, stall } from "../support/model.ts";

describe.each(["openai/m", "anthropic/m"])("%s", (name) => {
  test("a prompt is answered, with the usage that the provider reported and no warning", async () => {
    const { requests } = await mockModel("Paris");
    const warn = vi.spyOn(process, "emitWarning");
    onTestFinished(() => warn.mockRestore());
    const answer = await prompt(resolveModel(name), "Capital?", { system: "Be brief." });
    expect(answer).toMatchObject({ ok: true, text: "Paris", usage: { requests: 1, input: 100, output: 10 } });
    expect(requests[0].messages.map(({ content }) => content)).toEqual(["Be brief.", "Capital?"]);
    expect(warn).not.toHaveBeenCalled();
  });

  test("a rate limit is retried, but only twice", async () => {
    const { requests } = await mockModel(failure(429), "fine", failure(429, "Slow down"));
    expect(await prompt(resolveModel(name), "1")).toMatchObject({ text: "fine" });
    const { error } = await prompt(resolveModel(name), "2");
    expect(error).toMatchObject({ code: "MODEL_ERROR", message: expect.stringMatching(/429 \(Slow down\).*3 times/) });
    expect(requests).toHaveLength(5);
  });

  test("a wrong key is named and not retried", async () => {
    const { requests } = await mockModel(failure(401));
    expect((await prompt(resolveModel(name), "?")).error.message).toContain("Check the API key");
    expect(requests).toHaveLength(1);
  });

  test("a stall ends at the deadline, or when the caller gives up", async () => {
    await mockModel(stall);
    expect((await prompt(resolveModel(name), "?", { deadlineMs: 50 })).error.code).toBe("TIMEOUT");
    expect((await prompt(resolveModel(name), "?", { signal: AbortSignal.timeout(50) })).error.code).toBe("ABORTED");
  });
});

test.each(["", "/", "/v1", "/v1/"])("ANTHROPIC_BASE_URL may end in '%s'", async (ending) => {
  const { url, server } = await mockModel("here");
  vi.stubEnv("ANTHROPIC_BASE_URL", url + ending);
  expect(await prompt(resolveModel("anthropic/m"), "?")).toMatchObject({ text: "here" });
  expect(server.getLastRequest().path).toBe("/v1/messages");
});

test("with neither a key nor an address, nothing is sent and the variable is named", async () => {
  await mockModel("unused");
  vi.stubEnv("OPENAI_BASE_URL", "");
  vi.stubEnv("OPENAI_API_KEY", "");
  await expect(resolveModel("openai/m").connect(fetch)).rejects.toThrow("OPENAI_API_KEY is not set");
});

test("any model of the AI SDK serves, under its provider's name", async () => {
  const { env } = await mockModel("mine");
  const model = resolveModel(createOpenAICompatible({ name: "local", baseURL: env.OPENAI_BASE_URL })("org/tiny"));
  expect(model.id).toBe("local/org/tiny");
  expect(await prompt(model, "?")).toMatchObject({ text: "mine" });
  const unstreamed = Object.assign(await model.connect(fetch), { doStream: undefined });
  expect(await prompt(resolveModel(unstreamed), "?")).toMatchObject({ text: "mine" });
});

test.each(["gpt-5", "google/gemini", "openai/", "constructor/x", {}])(
  "%o is no model, so no gateway gets it",
  (name) => {
    expect(() => resolveModel(name)).toThrow("Write openai/ID or anthropic/ID");
  },
);
