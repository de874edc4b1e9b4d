import { expect, test } from "vitest";
import { judgeAgent } from "../../../src/agents/markdown/definition.ts";
import { agentFile } from "./support.ts";

const judge = (...keys) => judgeAgent(agentFile("a", ...keys));

test.each([
  ["color: red", "read grep find ls", []],
  ["tools:", "read grep find ls", []],
  ["tools: []", "", []],
  ["tools: read,ls , run_code", "read ls run_code", []],
  ["Tools: Read Glob LS MultiEdit Task", "read find ls edit subagent", []],
  ["tools:\n  - read\n  - Bash", "read bash", []],
  ["tools: Read, WebFetch, mcp__a__b, constructor", "read", Array(3).fill("md-unknown-tool")],
  ["tools: Read, Bash(git log, write, *)", "read", ["md-partial-tool"]],
  ["tools: Read, Bash (git log)", "read", ["md-partial-tool"]],
  ["tools: [Read, Bash(git log, write, x)]", "read", ["md-partial-tool"]],
  ["tools: Read, Write, Bash\ndisallowedTools: Bash(git push *), Write", "read", []],
  ["disallowed-tools: [Grep]", "read find ls", []],
  ["tools: Grep, Bash, run_code\ndisallowedTools: Read", "grep", ["md-tools", "md-tools"]],
  ["tools:\n  grep: false\n  write: true", "read find ls", ["md-tools"]],
  ["tools: read, write\npermissionMode: plan", "read", []],
  ["allowedTools: [Write]", "read grep find ls", ["md-ignored-key"]],
])("%j grants '%s'", (keys, tools, warnings) => {
  const { definition, findings } = judge(keys);
  expect(definition.toolset.names.join(" ")).toBe(tools);
  expect(findings.map(({ rule }) => rule)).toEqual(warnings);
});

test("a file gives the same agent however it was saved, and its prose arrives whole", () => {
  const text = "---\nname: a\ndescription: Use when: tests fail #1\ntools: read\nmaxTurns: 5\n---\n\nOne\n---\nTwo\n";
  const { definition } = judgeAgent(text);
  expect(definition).toMatchObject({ description: "Use when: tests fail #1", prompt: "One\n---\nTwo", maxSteps: 5 });
  for (const saved of [`\ufeff${text}`, text.replaceAll("\n", "\r\n"), `\n${text.replace("---", "--- ")}`]) {
    expect(judgeAgent(saved).definition).toEqual(definition);
  }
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
  ["---\n---", ["md-name", "md-description"]],
  [agentFile('"a\\u001b[2J"'), ["md-name"]],
  [agentFile("a", "tools: [read"), ["md-parse"]],
  [agentFile("a", "tools: read", "Tools: write"), ["md-parse"]],
  [agentFile("a", "disallowedTools: Bash(rm, Write"), ["md-disallowedtools"]],
  [agentFile("a", "tools: ls", "skills: style"), ["md-skills"]],
])("%j does not load, and the cause is named", (text, rules) => {
  const { definition, findings } = judgeAgent(text);
  expect(definition).toBeUndefined();
  expect(findings.map(({ rule }) => rule)).toEqual(rules);
});
