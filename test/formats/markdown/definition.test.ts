import { expect, test } from "vitest";
import { judgeAgent } from "../../../src/formats/markdown/definition.ts";
import { agentFile } from "./support.ts";

const judgeText = (text) => judgeAgent({ path: "/agents/from-file.md", text });
const judge = (...keys) => judgeText(agentFile("a", ...keys));

test.each([
  ["color: red", "read grep find ls", []],
  ["tools:", "read grep find ls", []],
  ["tools: []", "", []],
  ["tools: read,ls , run_code", "read ls run_code", []],
  ["Tools: Read Glob LS MultiEdit Task", "read find ls edit subagent", []],
  ["tools:\n  - read\n  - Bash", "read bash", []],
  ["tools: Read, WebSearch, constructor", "read", Array(2).fill("md-unknown-tool")],
  ["tools: WebFetch, mcp__a__b, mcp__c__d\ndisallowedTools: mcp__c", "web_fetch mcp__a__b", []],
  ["tools: Read, Bash(git log, write, *)", "read", ["md-partial-tool"]],
  ["tools: Read, Bash (git log)", "read", ["md-partial-tool"]],
  ["tools: [Read, Bash(git log, write, x)]", "read", ["md-partial-tool"]],
  ["tools: Read, Write, Bash\ndisallowedTools: Bash(git push *), Write", "read", []],
  ["disallowed-tools: [Grep]", "read find ls", []],
  ["tools: Grep, Bash, run_code\ndisallowedTools: Read", "grep", ["md-tools", "md-tools"]],
  ["tools:\n  grep: false\n  write: true", "read find ls", ["md-tools"]],
  ["tools: read, write\npermissionMode: plan", "read", []],
  ["tools: null", "read grep find ls", []],
  ["tools: false", "", []],
  ["tools: read, write\nreadonly: yes", "read", []],
  ["tools: read, write\nreadonly: 1", "read", []],
  ["tools: read, write\nreadonly: false", "read write", []],
  ["tools: mcp__crm__deals_delete\ndisallowedTools: mcp__crm__deals.delete", "", []],
  ["tools: read, write\ndisallowedTools: Wrtie", "read write", ["md-unknown-tool"]],
  ["tools: read, write\ndeniedTools: write", "read write", ["md-ignored-key"]],
  ["mcpServers: []\nhooks: {}", "read grep find ls", []],
  ["mcpServers:", "read grep find ls", []],
  ["mcpServers: [github]", "read grep find ls", ["md-ignored-key"]],
  ["allowedTools: [Write]", "read grep find ls", ["md-ignored-key"]],
])("%j grants '%s'", (keys, tools, warnings) => {
  const { definition, findings } = judge(keys);
  expect(definition.toolset.names.join(" ")).toBe(tools);
  expect(findings.map(({ rule }) => rule)).toEqual(warnings);
});

test.each([
  ["readonyl: true", "readonly"],
  ["isReadOnly: true", "readonly"],
  ["disallowedTool: write", "disallowedTools"],
  ["disalowedTools: write", "disallowedTools"],
  ["permisionMode: plan", "permissionMode"],
  ["tool: read", "tools"],
  ["maxTurn: 3", "maxTurns"],
  ["disallowed: write", "disallowedTools"],
  ["deny: [write]", "disallowedTools"],
  ["permission:\n  edit: deny", "disallowedTools"],
  ["sandbox_mode: read-only", "readonly"],
  ["timeoutMs: 5000", "maxTurns"],
  ["permissionMode: plna", "plan"],
  ["permissionMode: [plan]", "plan"],
])("%j looks like a restriction and is not one, so a warning points to %s", (keys, meant) => {
  expect(judge(keys).findings).toMatchObject([
    { severity: "warning", line: 4, message: expect.stringContaining(meant) },
  ]);
});

test.each(["permissionMode: acceptEdits", "permissionMode:", "mode: subagent", "thinking: high", "Read_Only: true"])(
  "%j needs no warning",
  (keys) => expect(judge(keys).findings).toEqual([]),
);

test.each(["readonly: true", "permissionMode: plan", "disallowed-tools: write", "max_turns: 3"])(
  "%j, indented by mistake, is an error and not more of the description",
  (line) => expect(judge(`  ${line}`).findings).toMatchObject([{ rule: "md-parse" }]),
);

test("a file gives the same agent however it was saved, and its prose arrives whole", () => {
  const text = "---\nname: a\ndescription: Use when: tests fail #1\ntools: read\nmaxTurns: 5\n---\n\nOne\n---\nTwo\n";
  const { definition } = judgeText(text);
  expect(definition).toMatchObject({ description: "Use when: tests fail #1", prompt: "One\n---\nTwo", maxSteps: 5 });
  for (const saved of [
    `\ufeff${text}`,
    text.replaceAll(" ", "\u00a0"),
    text.replaceAll("\n", "\r\n"),
    `\n${text.replace("---", "--- ")}`,
  ]) {
    expect(judgeText(saved).definition).toEqual(definition);
  }
});

test.each(["", "name:\n", "name: ~\n"])("with a description and %j, the file's name serves", (name) => {
  expect(judgeText(`---\n${name}description: d\n---\nGo.`)).toMatchObject({
    definition: { name: "from-file" },
    findings: [],
  });
});

test.each([
  ["false", [], []],
  ["None", [], []],
  ["null", [], []],
  ["[]", [], []],
  ["true", [], ["md-value"]],
  ["*", [], ["md-value"]],
  ["style, off", ["style", "off"], []],
])("skills: %s names %j", (value, skills, warnings) => {
  const { definition, findings } = judge(`skills: ${value}`);
  expect(definition.skills).toEqual(skills);
  expect(findings.map(({ rule }) => rule)).toEqual(warnings);
});

test("a value that makes no sense is reported, and the default stands", () => {
  const { definition, findings } = judge("lifetime: forever", "concurrency: -1");
  expect(definition).toMatchObject({ lifetime: "task", concurrency: 4 });
  expect(findings).toMatchObject([
    { where: "lifetime", line: 4, severity: "warning" },
    { where: "concurrency", line: 5, severity: "warning" },
  ]);
});

test.each([
  ["# Notes", ["md-parse"]],
  ["---\nname: a", ["md-parse"]],
  ["---\n- a\n---", ["md-parse"]],
  ["---\n---\nGo.", ["md-description"]],
  ["---\nname: [a, b]\ndescription: d\n---\nGo.", ["md-name"]],
  [agentFile('"a\\u001b[2J"'), ["md-name"]],
  [agentFile("a", "tools: [read"), ["md-parse"]],
  [agentFile("a", "tools: read", "Tools: write"), ["md-parse"]],
  [agentFile("a", "disallowedTools: Bash(rm, Write"), ["md-disallowedtools"]],
  [agentFile("a", "tools: ls", "skills: style"), ["md-skills"]],
])("%j does not load, and the cause is named", (text, rules) => {
  const { definition, findings } = judgeText(text);
  expect(definition).toBeUndefined();
  expect(findings.map(({ rule }) => rule)).toEqual(rules);
});
