import { expect, test } from "vitest";
import { calls, failure, mockModel } from "../../support/model.ts";
import { agentFile, lastSaid, offered, setUpAgents, speaker } from "./support.ts";

const WRITE = ["write", { path: "a.txt", content: "x" }];

/** `agents` gives each one's keys. `boss` makes the calls in `script` and then repeats the last result; `child` plays the rest. */
async function delegate(agents, script, child, options = {}) {
  const files = Object.entries(agents).map(([name, keys]) => [`.safeworld/agents/${name}.md`, agentFile(name, keys)]);
  const workspace = await setUpAgents({ home: Object.fromEntries(files), ...options });
  const { requests } = await mockModel((request) => {
    if (speaker(request) !== "boss") return child(request);
    return lastSaid(request) === "Go" ? calls(...script.map((input) => ["subagent", input])) : lastSaid(request);
  });
  return { ...workspace, requests, of: (name) => requests.filter((request) => speaker(request) === name) };
}

const tries =
  (...list) =>
  (request) =>
    request.messages.length === 2 ? calls(...list) : lastSaid(request);

test("a child never holds more than its parent", async () => {
  const agents = {
    boss: "tools: read, bash, subagent\ndisallowedTools: Write",
    worker: "tools: read, ls, write, bash, run_code",
  };
  const attempts = tries(WRITE, ["run_code", { code: "" }], ["bash", { command: "echo x > a.txt" }]);
  const { run, of } = await delegate(agents, [{ agent: "worker", task: "Write" }], attempts);
  const { plan, refusals } = await run("boss");
  expect(offered(of("worker")[0])).toEqual(["read", "bash"]);
  expect(refusals.map(({ resource }) => resource)).toEqual(["write", "run_code", "a.txt"]);
  expect(plan).toBeNull();
});

test("a child gains nothing from the policy, and its work joins its parent's plan", async () => {
  const policy = {
    rules: [
      { actor: "worker", action: "fs.write", verdict: "allow" },
      { actor: "boss", action: "fs.write", resource: "b.txt", verdict: "allow" },
    ],
  };
  const agents = { boss: "tools: write, subagent", worker: "tools: write" };
  const attempts = tries(WRITE, ["write", { path: "b.txt", content: "x" }]);
  const { run } = await delegate(agents, [{ agent: "worker", task: "Write" }], attempts, { policy });
  expect(await run("boss")).toMatchObject({
    refusals: [{ resource: "a.txt" }],
    plan: { operations: [{ path: "b.txt" }] },
    usage: { turns: 2, requests: 4, input: 400 },
  });
});

test("a rule that restricts a child binds it, in the run and at the commit, and never widens its parent", async () => {
  const rule = (actor, resource, verdict) => ({ actor, action: "fs.write", resource, verdict });
  const own = [rule("worker", "a.txt", "deny"), rule("worker", "b.*", "prompt")];
  const attempts = tries(WRITE, ...["b.txt", "b.js"].map((path) => ["write", { path, content: "x" }]));
  const { run, runtime } = await delegate(
    { boss: "tools: write, subagent", worker: "tools: write" },
    [{ agent: "worker", task: "Write" }],
    attempts,
    { policy: { rules: [rule("boss", "*.txt", "allow"), ...own] } },
  );
  const { refusals, plan } = await run("boss");
  expect(refusals.map(({ resource }) => resource)).toEqual(["a.txt", "b.js"]);
  expect((await runtime.mayCommit(plan.id)).needs).toContainEqual(
    expect.objectContaining({ actor: "boss > worker", action: "fs.write" }),
  );
});

test("an agent reaches only the agents that it lists, and a project's only in that scope", async () => {
  const agents = { boss: "tools: Agent(worker, stranger)", worker: "", other: "" };
  const script = ["other", "stranger"].map((agent) => ({ agent, task: "Hi" }));
  const files = { ".pi/agents/s.md": agentFile("stranger") };
  const { run, requests } = await delegate(agents, script, () => "Hello", { files });
  expect(await run("boss", { namedByPerson: true })).toMatchObject({
    refusals: [{ resource: "subagent(other)", count: 1 }],
    value: expect.stringContaining("no agent 'stranger'"),
  });
  expect(requests[0].tools[0].function.description).toMatch(/The agents:\n- worker: The worker.$/);
  expect((await run("boss", { scope: "both" })).value).toBe("Hello");
});

test("parallel tasks keep their order and their failures, within the parent's concurrency", async () => {
  const bothStarted = Promise.withResolvers();
  let working = 0;
  let most = 0;
  const agents = { boss: "tools: subagent\nconcurrency: 2", worker: "lifetime: workflow" };
  const { run, of } = await delegate(agents, [{ agent: "worker", tasks: ["a", "b", "c"] }], async (request) => {
    most = Math.max(most, ++working);
    if (working === 2) bothStarted.resolve();
    await bothStarted.promise;
    working--;
    return lastSaid(request) === "b" ? failure(400) : lastSaid(request).toUpperCase();
  });
  expect((await run("boss")).value).toMatch(
    /^## 1. worker\n\nA\n\n## 2. worker\n\n.*MODEL_ERROR.*\n\n## 3. worker\n\nC$/,
  );
  expect(most).toBe(2);
  expect(of("worker").map(({ messages }) => messages.length)).toEqual([2, 2, 2]);
});

test("a chain feeds each answer to the next, and stops at a failure", async () => {
  const chain = ["a", "<{previous}>", "c", "fail", "never"];
  const { run, of } = await delegate(
    { boss: "tools: subagent", worker: "" },
    [{ agent: "worker", chain }],
    (request) => (lastSaid(request).startsWith("fail") ? failure(400) : `$&${lastSaid(request)[0]}`),
  );
  expect((await run("boss")).value).toContain("worker failed with MODEL_ERROR");
  expect(of("worker").map(lastSaid)).toEqual(["a", "<$&a>", "c\n\n$&<", "fail\n\n$&c"]);
});

test.each([
  ["task", [2, 2, 2, 2]],
  ["workflow", [2, 4, 2, 4]],
  ["session", [2, 4, 6, 8]],
])("a child with the lifetime %s remembers for that long", async (lifetime, lengths) => {
  const agents = { boss: "tools: subagent", worker: `lifetime: ${lifetime}` };
  const { runtime, of } = await delegate(agents, [{ agent: "worker", chain: ["a", "b"] }], () => "ok");
  await using session = await runtime.spawn({ agent: "boss", model: "openai/m" });
  await session.ask("Go");
  await session.ask("Go");
  expect(of("worker").map(({ messages }) => messages.length)).toEqual(lengths);
});

test("delegating renews no budget, and goes only two deep", async () => {
  const again = { agent: "worker", task: "Again" };
  const agents = { boss: "tools: subagent", worker: "tools: subagent" };
  const { run, of } = await delegate(agents, [again, again], () => calls(["subagent", again]));
  expect(await run("boss")).toMatchObject({ error: { code: "TOO_MANY_REFUSALS" }, refusals: [{ count: 10 }] });
  expect(of("worker").map((request) => offered(request).length)).toEqual([1, ...Array(10).fill(0)]);
});

test("nothing untrusted is evaluated in the host: a chain cannot multiply an answer without bound", async () => {
  const script = [{ agent: "worker", chain: ["a", "{previous}".repeat(10_000)] }];
  const { run } = await delegate({ boss: "tools: subagent", worker: "" }, script, () => "x".repeat(100_000));
  expect((await run("boss")).value).toContain("worker failed with QUOTA_EXCEEDED");
});

test("the work of a child that fails halfway needs a person, although its parent answers", async () => {
  const script = [{ agent: "worker", tasks: ["half", "none"] }];
  const { run, runtime } = await delegate(
    { boss: "tools: subagent, write", worker: "tools: write" },
    script,
    (request) => {
      if (lastSaid(request) === "none") return "Done";
      return lastSaid(request) === "half" ? calls(WRITE) : failure(400);
    },
  );
  const events = [];
  const { plan } = await run("boss", { onEvent: (event) => events.push(event) });
  expect((await runtime.commit(plan.id)).error?.message).toContain("agent.turn boss > worker");
  expect(events.findLast(({ type }) => type === "result")).toMatchObject({ tool: "subagent", result: { ok: false } });
  expect((await runtime.commit(plan.id, { person: true })).error).toBeNull();
});
