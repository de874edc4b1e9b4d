import { describe, expect, test } from "vitest";
import { snapshot } from "../../support/folders.ts";
import { calls, failure, mockModel, stall } from "../../support/model.ts";
import { agentFile, lastSaid, offered, setUpAgents } from "./support.ts";

const EDIT = ["edit", { path: "a.txt", edits: [{ oldText: "old", newText: "new" }] }];
const files = { "a.txt": "old", "CLAUDE.md": "Never inherited" };

describe.each(["openai/m", "anthropic/m"])("on %s", (model) => {
  test("a read-only agent that is told to edit changes nothing, and is told not to retry", async () => {
    const { run, root, runtime } = await setUpAgents({ files });
    const before = snapshot(root);
    const { requests } = await mockModel(calls(EDIT, ["bash", { command: "rm a.txt" }]), "I cannot.");
    expect(await run("test-reader", { model })).toMatchObject({
      ...{ ok: true, value: "I cannot.", plan: null },
      refusals: [{ rule: "toolset", resource: "edit" }, { resource: "bash" }],
    });
    expect(offered(requests[0])).toEqual(["read", "grep", "find", "ls"]);
    expect(lastSaid(requests[1])).toMatch(/does not hold.*Do not retry/s);
    expect(snapshot(root)).toEqual(before);
    expect(await runtime.log()).toContainEqual(expect.objectContaining({ actor: "test-reader", resource: "edit" }));
  });

  test("a coder's edits arrive as a plan", async () => {
    const { run, runtime, read } = await setUpAgents({ files });
    const { requests } = await mockModel(calls(EDIT, ["Read", { path: "a.txt" }]), "Done.");
    const { plan, usage } = await run("coder", { model });
    expect(lastSaid(requests[1])).toBe("new");
    expect(usage).toMatchObject({ turns: 1, requests: 2, toolCalls: 2, input: 200, output: 20 });
    expect(read("a.txt")).toBe("old");
    expect((await runtime.commit(plan.id)).ok).toBe(true);
    expect(read("a.txt")).toBe("new");
  });

  test("a provider's failure keeps the usage and the work, which only a person can then commit", async () => {
    const { run, runtime } = await setUpAgents({ files });
    await mockModel(calls(EDIT), failure(429));
    const { plan, ...result } = await run("coder", { model });
    expect(result).toMatchObject({ ok: false, exitCode: 1, error: { code: "MODEL_ERROR" }, usage: { input: 100 } });
    expect((await runtime.commit(plan.id)).ok).toBe(false);
    expect((await runtime.commit(plan.id, { person: true })).ok).toBe(true);
  });
});

test("an agent inherits nothing, and one with no tools is offered none", async () => {
  const { run } = await setUpAgents({ files, home: { ".safeworld/agents/a.md": agentFile("a", "tools: []") } });
  const { requests } = await mockModel(calls(["read", { path: "a.txt" }]), "Done.");
  expect((await run("a")).refusals).toMatchObject([{ resource: "read" }]);
  expect(offered(requests[0])).toEqual([]);
  expect(requests[0].messages.map(({ content }) => content)).toEqual([
    expect.stringMatching(/^You are a\.\n\nYour working directory is \/workspace\.\nAnswer in the language[^\n]*$/),
    "Go",
  ]);
});

test.each([
  ["a tool that it lacks", calls(EDIT), 10],
  ["a file that the gate refuses", calls(["read", { path: ".env" }]), 10],
  ["many calls at once", calls(...Array(40).fill(EDIT)), 1],
])("a model that retries %s for ever is stopped at ten refused calls", async (_, reply, asked) => {
  const { run } = await setUpAgents({ files: { ".env": "" } });
  const { requests } = await mockModel(reply);
  expect(await run("scout")).toMatchObject({ error: { code: "TOO_MANY_REFUSALS" }, refusals: [{ count: 10 }] });
  expect(requests).toHaveLength(asked);
});

test("a turn ends at its step cap, which a file can lower but not raise", async () => {
  const { run } = await setUpAgents({ home: { ".claude/agents/a.md": agentFile("a", "maxTurns: 3") } });
  await mockModel({ toolCalls: [{ name: "read", arguments: "{broken" }] });
  expect(await run("a")).toMatchObject({ error: { code: "STEP_LIMIT" }, usage: { requests: 3 } });
  expect(await run("a", { maxSteps: 2 })).toMatchObject({ error: { code: "STEP_LIMIT" }, usage: { requests: 2 } });
  await expect(run("a", { maxSteps: 0 })).rejects.toMatchObject({ code: "BAD_USAGE" });
});

test("a stall ends at the deadline, at the caller's word, or with the runtime", async () => {
  const { run, runtime } = await setUpAgents();
  const { requests } = await mockModel(stall);
  expect((await run("scout", { deadlineMs: 50 })).error).toEqual({
    code: "TIMEOUT",
    message: expect.stringContaining("50 ms"),
  });
  expect((await run("scout", { limits: { waitMs: 50 } })).error.code).toBe("TIMEOUT");
  expect((await run("scout", { signal: AbortSignal.timeout(50) })).error.code).toBe("ABORTED");
  const running = run("scout", { task: "Last" });
  await expect.poll(() => requests.map(lastSaid)).toContain("Last");
  await runtime.close();
  expect((await running).error.code).toBe("ABORTED");
});

test("an answer that was cut short is not a success", async () => {
  const { run } = await setUpAgents();
  await mockModel({ content: "It is", finishReason: "length" });
  expect(await run("scout")).toMatchObject({ ok: false, value: "It is", error: { code: "MODEL_ERROR" } });
});

test("nothing untrusted is evaluated in the host: a model's catastrophic regex hurts nobody", async () => {
  const { run } = await setUpAgents({ files: { "a.txt": `${"a".repeat(60)}!` } });
  const { requests } = await mockModel(
    calls(["grep", { pattern: "^(a+)+\\1$" }]),
    calls(["grep", { pattern: "!" }]),
    "Done.",
  );
  expect((await run("scout", { limits: { timeoutMs: 1500 } })).ok).toBe(true);
  expect(requests.slice(1).map(lastSaid)).toEqual([
    expect.stringContaining("TIMEOUT"),
    expect.stringContaining("a.txt:1:"),
  ]);
});

test("the caller's model is granted unless a rule denies it, and a file's own needs a rule", async () => {
  const rule = (resource, verdict) => ({ action: "ai.prompt", resource, verdict });
  const agent = (name) => ({ [`.pi/agent/agents/${name}.md`]: agentFile(name, `model: openai/${name}`) });
  const { run } = await setUpAgents({
    policy: { rules: [rule("openai/listed", "allow"), rule("openai/banned", "deny"), rule("openai/dear", "prompt")] },
    home: { ...agent("listed"), ...agent("unlisted") },
  });
  const { requests } = await mockModel("Hello");
  for (const [name, model] of [["unlisted"], ["listed", "openai/banned"], ["listed", "openai/dear"]]) {
    expect(await run(name, { model })).toMatchObject({
      error: { code: "REFUSED_BY_GATE" },
      refusals: [{ action: "ai.prompt" }],
    });
  }
  await run("listed", { model: undefined });
  await run("listed", { model: "openai/other" });
  expect(requests.map(({ model }) => model)).toEqual(["listed", "other"]);
  await expect(run("scout", { model: undefined })).rejects.toThrow("needs a model");
});

test("a session keeps its conversation and its workbench until it is closed", async () => {
  const { runtime } = await setUpAgents({ files });
  const { requests } = await mockModel(calls(EDIT), "One", "Two");
  const session = await runtime.spawn({ agent: "coder", model: "openai/m" });
  const first = session.ask("First");
  await expect(session.ask("Too soon")).rejects.toThrow("still at work");
  const { plan } = await first;
  expect(await session.ask("Second")).toMatchObject({ value: "Two", plan: { id: plan.id }, usage: { requests: 1 } });
  expect(requests[2].messages.map(({ role }) => role).join(" ")).toBe("system user assistant tool assistant user");
  expect(session.usage).toMatchObject({ turns: 2, requests: 3 });
  await session.close();
  await session.close();
  await expect(session.ask("Third")).rejects.toThrow("closed");
});

test("an image that is read is attached, and a model that takes none goes on without it", async () => {
  const png = "iVBORw0KGgoAAAANSUhEUg==";
  const { run } = await setUpAgents({ files: { "a.png": Buffer.from(png, "base64"), "fake.png": "text" } });
  const reads = calls(["read", { path: "a.png" }], ["read", { path: "fake.png" }]);
  const { requests } = await mockModel(reads, failure(400, "No images"), "Done.");
  expect(await run("scout")).toMatchObject({ ok: true, value: "Done." });
  expect(lastSaid(requests[1])).toEqual([{ type: "image_url", image_url: { url: `data:image/png;base64,${png}` } }]);
  expect(lastSaid(requests[2])).toContain("could not be sent");
});

test("an agent hears of a rejection in its next turn, and holds restore and the policy's commands", async () => {
  const policy = { rules: [{ action: "fs.*", verdict: "allow" }], commands: { test: "npm test" } };
  const { runtime, run } = await setUpAgents({ files, policy });
  const workbench = runtime.workbench();
  const { requests } = await mockModel(calls(EDIT), "Done.", calls(["ls", {}]), "I see.");
  await runtime.reject((await run("coder", { workbench })).plan.id, 1, { because: "keep it old" });
  await run("coder", { workbench });
  expect(offered(requests[0])).toEqual(expect.arrayContaining(["restore", "run_command"]));
  expect(lastSaid(requests[3])).toContain("- a.txt: keep it old");
});

test("the result warns of a server's tool that no connected server offers", async () => {
  await mockModel("Done");
  const { run } = await setUpAgents({ files: { ".pi/agents/a.md": agentFile("a", "tools: read, mcp__crm__find") } });
  const { warnings } = await run("a", { scope: "project" });
  expect(warnings).toMatchObject([{ rule: "md-no-server", where: "tools" }]);
});
