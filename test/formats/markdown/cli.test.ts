import { expect, test } from "vitest";
import { folder } from "../../support/folders.ts";
import { calls, mockModel } from "../../support/model.ts";
import { safeworld } from "../../support/runtime.ts";
import { agentFile } from "./support.ts";

const project = (files) => ({ root: folder(files), state: folder(), env: { HOME: folder() } });
const FILES = {
  ".claude/agents/scribe.md": agentFile("scribe", "tools: Write, WebSearch"),
  ".claude/agents/vague.md": "---\nname: vague\n---\nGo.",
};

test("run shows the task, each call, each refusal, the answer, the meter and the plan, as text", async () => {
  await mockModel(
    calls(["write", { path: "a.txt", content: "x" }], ["bash", { command: "ls\x1b[2J" }]),
    "All\x1b[2J done",
  );
  const { status, stdout } = await safeworld(
    project(FILES),
    "run scribe",
    "--task",
    "Take notes",
    "--model",
    "anthropic/m",
  );
  expect(status).toBe(0);
  expect(stdout).toMatch(
    /WebSearch.*Take notes.*→ write a.txt.*→ bash.*✗ bash refused.*All.* done.*1 turn .*↑200 ↓20.*a.txt/s,
  );
  expect(stdout).not.toContain("\x1b");
});

test("agents lists a project's files only when asked, and names the one that cannot load", async () => {
  const place = project(FILES);
  const { stdout } = await safeworld(place, "agents");
  expect(stdout).toMatch(/^user\n {2}\(none\)\n\nshipped · .*\n {2}coder .*has 2 agent files, not loaded/s);
  const both = await safeworld(place, "agents", "--scope", "both");
  expect(both.stdout).toMatch(
    /^project · .*\n {2}scribe +The scribe.\n.*WebSearch.*\n {2}cannot load .*vague.md: \[md-description/,
  );
});
