import { expect, test } from "vitest";
import { checkPolicy, createGate, DEFAULT_POLICY_TEXT } from "../../src/gate/index.ts";

const places = (text) => checkPolicy(text).map(({ line, rule, where }) => `${line} ${rule} ${where}`);

test("every mistake in a policy's shape is reported, with its line", () => {
  const text = `actions:
  ship: { risk: 9 }
actors:
  bot: { posture: bold }
rules:
  - { action: fs.read, verdict: allow }
  - action: fs.write
    resorce: "out/**"
    verdict: alow
  - { action: fs.read, resource: , verdict: allow }
commit: { maxOperations: -1 }
extra: true
`;
  expect(places(text)).toEqual([
    "2 policy-value actions.ship.risk",
    "4 policy-value actors.bot.posture",
    "8 policy-unknown-key rules[2].resorce",
    "9 policy-value rules[2].verdict",
    "10 policy-value rules[3].resource",
    "11 policy-value commit.maxOperations",
    "12 policy-unknown-key extra",
  ]);
  expect(() => createGate(text)).toThrow(
    expect.objectContaining({ code: "INVALID_FILE", findings: checkPolicy(text) }),
  );
});

test.each([
  [{ action: "fs.read", resource: "/etc/**" }, "relative to the workspace"],
  [{ action: "fs.read", resource: "a/../../b" }, "relative to the workspace"],
  [{ action: "fs.read", resource: "!secret/**" }, "verdict: deny"],
  [{ action: "fs.read", resource: "{a,b" }, "not a valid glob"],
  [{ action: "http.get", resource: "https://example.com/api" }, "must be a host"],
  [{ action: "http.get", resource: "api.*.com" }, "must be a host"],
  [{ action: "http.get", resource: "*example.com" }, "must be a host"],
  [{ action: "*", resource: "../a" }, "relative to the workspace"],
  [{ action: "fs.read", resource: "a/**", lift: true }, "allows or prompts"],
  [{ action: "fs.read", resource: "v{10..12}" }, "one character"],
  [{ action: "fs.read", resource: "v{1..9..2}" }, "one character"],
  [{ action: "fs.read", resource: "*.{csv, tsv}" }, "space"],
  [{ action: "fs.read", resource: "private/**\n" }, "line break"],
  [{ action: "fs.read", resource: "*.csv,*.tsv" }, "comma"],
  [{ action: "fs.read", resource: "*.{csv}" }, "one choice"],
  [{ action: "fs.read", resource: "private\\data" }, "Divide folders with /"],
  [{ action: "fs.read", resource: "private\\**" }, "Divide folders with /"],
  [{ action: "fs.read", resource: "data/**.csv" }, "**/*.csv"],
  [{ action: "fs.read", resource: "*.@(csv|tsv)" }, "{a,b}"],
  [{ action: "fs.read", resource: "src/!(public)" }, "negat"],
  [{ action: "fs.read", resource: "{a,!a/b}" }, "negat"],
  [{ action: "fs.read", resource: "~/project/private/**" }, "home folder"],
  [{ action: "fs.read", resource: "priv\ufffd/**" }, "UTF-8"],
  [{ action: "fs.read", actor: "ren\ufffd" }, "UTF-8"],
  [{ action: "fs.read", resource: "“notes.txt”" }, "curly quotes"],
  [{ action: "“fs.read”" }, "curly quotes"],
  [{ action: "http.get", resource: "‘example.com’" }, "curly quotes"],
  [{ action: "http.get", resource: ".example.com" }, "must be a host"],
  [{ action: "http.get", resource: "a.example,b.example" }, "must be a host"],
  [{ action: "http.get", resource: "192.168." }, "must be a host"],
  [{ action: "*", resource: "https://example.com" }, "without its scheme"],
  [{ action: "http" }, "not declared"],
  [{ action: "send-invoce" }, "not declared"],
  [{ action: "mcp__crm__delete" }, "not declared"],
  [{ action: "fs.read", actor: "script, model" }, "one actor"],
  [{ action: "fs.read", actor: "boss > kid" }, "one actor"],
  [{ action: "fs.read", actor: "Script" }, "lower case"],
  [{ action: "fs*" }, "namespace"],
  [{ action: "fs.read", actor: "bill*" }, "namespace"],
])("a rule that could not do what it seems to is refused: %j", (rule, message) => {
  expect(() => createGate({ rules: [{ ...rule, verdict: "deny" }] })).toThrow(message);
});

test.each([
  ["Smith\\, John/**", "Smith, John/a"],
  ["\\!old", "!old"],
  ["\\~/a", "~/a"],
  ["\\“a”", "“a”"],
  ["{{name}}/**", "{{name}}/a"],
  ["app/(shop)/* (1).{csv,tsv}", "app/(shop)/a (1).tsv"],
  ["a[*, ]", "a*"],
  ["v{1..3}", "v2"],
])("a denial of %s covers %s", (resource, path) => {
  const gate = createGate({ rules: [{ id: "no", action: "fs.read", resource, verdict: "deny" }] });
  expect(gate.check({ actor: "a", action: "fs.read", resource: path }).rule).toBe("no");
});

test("a rule on an action that is not declared is a warning", () => {
  const text = "rules: [{ action: ship, verdict: allow }]";
  expect(checkPolicy(text)).toMatchObject([{ severity: "warning", where: "rules[1].action" }]);
  expect(createGate(text).check({ actor: "a", action: "ship" }).verdict).toBe("deny");
});

test("a misspelt built-in action is an error, since a denial of it would deny nothing", () => {
  expect(() => createGate("rules: [{ action: fs.wirte, verdict: deny }]")).toThrow("fs.write");
});

test("a byte order mark, CRLF and the case of a verdict change nothing", () => {
  const saved = `\ufeff${DEFAULT_POLICY_TEXT.replaceAll("\n", "\r\n").replaceAll("verdict: allow", "verdict: ALLOW")}`;
  expect(createGate(saved).spec).toEqual(createGate(DEFAULT_POLICY_TEXT).spec);
});

test.each(["", "# nothing yet\n", "rules:\n"])("the empty policy %j grants nothing", (text) => {
  expect(createGate(text).check({ actor: "a", action: "fs.read", resource: "a" }).verdict).toBe("deny");
});

const BOMB = Array.from({ length: 30 }, (_, n) => `a${n + 1}: &a${n + 1} [*a${n}, *a${n}, *a${n}]`).join("\n");

test.each([
  ["a repeated key", "rules: []\nrules: []", "unique"],
  ["a glob without quotes", "rules:\n  - action: fs.read\n    resource: **/a\n", "in quotes"],
  ["a bare variable", `http: { a.com: { headers: { Authorization: Bearer \${KEY} } } }`, "in quotes"],
  ["a Markdown fence", "```yaml\nrules: []\n```", "fence"],
  ["two documents", "rules: []\n---\nrules: []", "one document"],
  ["aliases that multiply", `a0: &a0 [x]\n${BOMB}`, "alias"],
  ["endless nesting", `rules: ${"[".repeat(30_000)}`, "not valid YAML"],
  ["more than 64 KB", `#${"x".repeat(65_536)}`, "64 KB"],
])("YAML with %s is refused, and the cause is named", (_, text, message) => {
  expect(checkPolicy(text)).toMatchObject([{ rule: "policy-parse", message: expect.stringContaining(message) }]);
});

test("a plain object may hold tens of thousands of rules", () => {
  const rules = Array.from({ length: 20_000 }, (_, n) => ({
    action: "fs.read",
    resource: `d${n}/**`,
    verdict: "allow",
  }));
  expect(createGate({ rules }).check({ actor: "a", action: "fs.read", resource: "d19999/a" }).verdict).toBe("allow");
});

test.each([
  ["actions: { 'a b': { risk: 1 } }", "policy-action", "actions.a b"],
  ["actions: { 'a.*': { risk: 1 } }", "policy-action", "actions.a.*"],
  ["actions: { fs.list: { risk: 1 } }", "policy-action", "actions.fs.list"],
  ["actors: { 'a*': {} }", "policy-actor", "actors.a*"],
  ["actors: { a: { kind: llm, capabilities: [effectful] } }", "no-llm-effectful", "actors.a.capabilities"],
  ["commit: { under: [a/../..] }", "policy-scope", "commit.under[1]"],
  ["commit: { under: ['a/*'] }", "policy-scope", "commit.under[1]"],
  ["commit: { maxOperations: -1 }", "policy-value", "commit.maxOperations"],
])("%s is refused", (text, rule, where) => {
  expect(checkPolicy(text)).toMatchObject([{ rule, where }]);
  expect(() => createGate(text)).toThrow(rule);
});

test.each([
  "actors: { a: { kind: llm, capabilities: [inference] } }",
  "rules: [{ action: fs.list, verdict: deny }, { action: ai.prompt, resource: /models/a, verdict: deny }]",
])("%s is no mistake", (text) => {
  expect(checkPolicy(text)).toEqual([]);
});

test("a merge key shares a rule's keys", () => {
  const gate = createGate(
    "rules:\n  - &a { action: fs.read, resource: a, verdict: allow }\n  - { <<: *a, resource: b }",
  );
  expect(gate.check({ actor: "a", action: "fs.read", resource: "b" }).verdict).toBe("allow");
});
