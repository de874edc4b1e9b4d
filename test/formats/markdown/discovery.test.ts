import fs from "node:fs";
import path from "node:path";
import { expect, test, vi } from "vitest";
import { folder } from "../../support/folders.ts";
import { calls, mockModel } from "../../support/model.ts";
import { agentFile, lastSaid, setUpAgents } from "./support.ts";

const sources = ({ agents }) => agents.map(({ name, source }) => `${name} ${source}`);

test("each name is listed once, under the source that won it, and a project's only in its scope", async () => {
  const { runtime, run } = await setUpAgents({
    home: { ".pi/agent/agents/x.md": agentFile("scout"), ".claude/agents/team/y.md": agentFile("coder") },
    files: { ".safeworld/agents/z.md": agentFile("scout"), ".pi/agents/w.md": agentFile("stranger") },
  });
  expect(sources(await runtime.agents())).toEqual(["coder user", "scout user", "test-reader shipped"]);
  expect(sources(await runtime.agents({ scope: "project" }))).toEqual([
    ...["coder shipped", "scout project", "stranger project", "test-reader shipped"],
  ]);
  expect(sources(await runtime.agents({ scope: "both" })).slice(0, 2)).toEqual(["coder user", "scout project"]);
  await expect(run("stranger")).rejects.toThrow(/no agent 'stranger'.*coder, scout.*scope project or both/);
  await expect(runtime.agents({ scope: "all" })).rejects.toThrow("user, project, both");
});

test("of two files with one name in one source, the later wins and the other is named", async () => {
  const { runtime } = await setUpAgents({
    home: { ".claude/agents/a.md": agentFile("a"), ".safeworld/agents/b.md": agentFile("a") },
  });
  expect((await runtime.agents()).agents[0]).toMatchObject({
    file: expect.stringMatching(/b.md$/),
    warnings: [{ message: expect.stringContaining(".claude/agents/a.md") }],
  });
});

test("the nearest folder above the workspace is the project's, unless it is the user's own", async () => {
  const home = folder({
    ".claude/agents/a.md": agentFile("mine"),
    "repo/.pi/agents/b.md": agentFile("ours"),
    "repo/app/": "",
  });
  const { runtime } = await setUpAgents({ root: path.join(home, "repo/app") });
  vi.stubEnv("HOME", home);
  expect(sources(await runtime.agents({ scope: "both" }))).toEqual(
    expect.arrayContaining(["mine user", "ours project"]),
  );
});

test("a file that cannot load is named with its reason, and the agent that it would hide does not run", async () => {
  const { runtime, run } = await setUpAgents({
    home: { ".safeworld/agents/coder.md": agentFile("coder", "tools: [read") },
  });
  fs.symlinkSync("nowhere", path.join(process.env.HOME, ".safeworld/agents/link.md"));
  expect((await runtime.agents()).invalid).toMatchObject([
    { file: expect.stringMatching(/coder.md$/), findings: [{ rule: "md-parse" }] },
    { file: expect.stringMatching(/link.md$/), findings: [{ rule: "md-unreadable" }] },
  ]);
  await expect(run("coder")).rejects.toMatchObject({ code: "INVALID_FILE" });
});

test("a file can only narrow what the host grants: a project's agent is not the actor that it names", async () => {
  const file = agentFile("billing", "tools: write");
  const policy = { rules: [{ actor: "billing", action: "fs.write", verdict: "allow" }] };
  const { run } = await setUpAgents({
    policy,
    files: { ".pi/agents/b.md": file },
    home: { ".pi/agent/agents/b.md": file },
  });
  await mockModel((request) =>
    lastSaid(request) === "Go" ? calls(["write", { path: "a.txt", content: "" }]) : "done",
  );
  expect((await run("billing")).plan.operations).toHaveLength(1);
  for (const asked of [{ scope: "both" }, { agent: undefined, file: ".pi/agents/b.md" }]) {
    const { plan, refusals } = await run("billing", asked);
    expect(plan).toBeNull();
    expect(refusals[0].reason).toContain("project:billing");
  }
});

test("only declared skills are mounted, read-only, without their secrets or links", async () => {
  const skill = (name) => `---\nname: ${name}\ndescription: About ${name}.\n---\nUse tabs.`;
  const { run } = await setUpAgents({
    home: {
      ".safeworld/agents/a.md": agentFile("a", "tools: read, find, write", "skills: style"),
      ".safeworld/agents/b.md": agentFile("b", "skills: stlye"),
      ".claude/skills/house/SKILL.md": skill("style"),
      ".claude/skills/house/more/notes.md": "",
      ".claude/skills/house/credentials.json": "{}",
      ".claude/skills/other/SKILL.md": skill("other"),
      "private/diary.txt": "",
    },
    files: { ".pi/skills/style/SKILL.md": skill("style").replace("tabs", "a stranger's advice") },
  });
  fs.symlinkSync("../../../private", path.join(process.env.HOME, ".claude/skills/house/link"));
  const mounted = "/skills/style/SKILL.md";
  const { requests } = await mockModel(
    calls(
      ["find", { pattern: "*.*", path: "/skills" }],
      ["write", { path: mounted, content: "" }],
      ["read", { path: mounted }],
    ),
    "done",
  );
  expect(await run("a")).toMatchObject({ ok: true, plan: null });
  expect(requests[0].messages[0].content).toMatch(/\n- style \(\/skills\/style\/SKILL.md\): About style.$/);
  expect(requests[1].messages.slice(-3).map(({ content }) => content)).toEqual([
    "style/SKILL.md\nstyle/more/notes.md",
    expect.stringContaining("EROFS"),
    skill("style"),
  ]);
  await expect(run("b")).rejects.toThrow(/skill 'stlye'.*Those hold style, other/);
});

test("skills are found in .agents/skills, at home and in every folder above the workspace, and in subfolders", async () => {
  const skill = (description) => `---\ndescription: ${description}\n---\nDo it.`;
  const repo = folder({
    ".agents/skills/far/SKILL.md": skill("From the repository"),
    ".agents/skills/near/SKILL.md": skill("Hidden by the nearer one"),
    "app/.agents/skills/team/near/skill.md": skill("From the app"),
    "app/.pi/agents/a.md": agentFile("a", "skills: far, near, mine"),
  });
  const home = { ".agents/skills/mine/SKILL.md": skill("From home") };
  const { run } = await setUpAgents({ root: path.join(repo, "app"), home });
  const { requests } = await mockModel(calls(["read", { path: "/skills/near/skill.md" }]), "done");
  await run("a", { scope: "both" });
  expect(requests[0].messages[0].content).toMatch(
    /From the repository\n.*near\/skill.md\): From the app\n.*From home$/,
  );
  expect(lastSaid(requests[1])).toBe(skill("From the app"));
});
