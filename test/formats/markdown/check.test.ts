import path from "node:path";
import { expect, test } from "vitest";
import { agentFile, setUpAgents } from "./support.ts";

const SKILL = "---\nname: style\ndescription: Tabs.\n---\nUse tabs.";
const reader = (...keys) => agentFile("a", "tools: read", ...keys);

test.each([
  ["a skill that is there", reader("skills: style"), true, []],
  ["two missing skills", reader("skills: stlye, x"), false, [/'stlye'.*Those hold.*style/, /'x'/]],
  ["a skill that no agent may use", reader("skills: manual"), false, [/'manual'.*disable-model-invocation/]],
  ["an empty prompt", reader().replace("You are a.", " \n"), false, [/is empty/]],
  ["no tools", agentFile("a"), true, [/only reads: it holds read, grep, find, ls/]],
  ["an empty list of servers", reader("mcpServers: []"), true, []],
])("check judges an agent with %s", async (_, text, ok, messages) => {
  const manual = "---\ndisable-model-invocation: true\n---\nDeploy.";
  const { runtime } = await setUpAgents({
    files: { "a.md": text, ".agents/skills/style/SKILL.md": SKILL, ".pi/skills/manual/SKILL.md": manual },
  });
  const findings = messages.map((message) => ({ message: expect.stringMatching(message) }));
  expect(await runtime.check("a.md")).toMatchObject({ ok, findings });
});

test("check says when a user's agent needs the project's scope, and judges a skill as a skill", async () => {
  const { runtime } = await setUpAgents({
    home: { "a.md": reader("skills: style") },
    files: {
      ".pi/skills/style/SKILL.md": SKILL,
      "bad/SKILL.md": SKILL.replace("style", "a/b"),
      "vague/SKILL.md": "---\n---\nGo.",
    },
  });
  expect(await runtime.check(path.join(process.env.HOME, "a.md"), ".pi/skills/style/SKILL.md")).toMatchObject({
    ok: true,
    findings: [{ message: expect.stringContaining("--scope both") }],
  });
  expect(await runtime.check("vague/SKILL.md")).toMatchObject({ ok: true, findings: [{ where: "description" }] });
  expect(await runtime.check("bad/SKILL.md")).toMatchObject({ ok: false, findings: [{ rule: "md-skill", line: 2 }] });
});
