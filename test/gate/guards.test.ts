import * as fc from "fast-check";
import { expect, test } from "vitest";
import { ORDINARY, writeGuard } from "../../src/gate/guards.ts";
import { createGate } from "../../src/gate/index.ts";
import { leavesWorkspace, normalPath } from "../../src/gate/paths.ts";

const EVERYTHING = { action: "*", resource: "**", verdict: "allow" };

/** For listing, reading and writing: `allow`, or the rule that refuses. */
function answers(resource, rules = [], protect = []) {
  const gate = createGate({ rules: [EVERYTHING, ...rules] }, { protect });
  return ["fs.list", "fs.read", "fs.write"].map((action) => {
    const { verdict, rule } = gate.check({ actor: "script", action, resource });
    return verdict === "deny" ? rule : verdict;
  });
}

const OPEN = ["allow", "allow", "allow"];
const SECRET = ["allow", "guard-secret", "guard-secret"];
const PROTECTED = ["allow", "allow", "guard-protected"];

test.each([
  ...[
    ".env",
    "api/.env.production",
    ".env.example.local",
    "prod.env",
    ".envrc",
    "a/../.env",
    ".ENV",
    ".env/",
    ".env. ",
  ],
  ...["id_rsa", "keys/id_ed25519_work", "tls/server.KEY", "a\nb.pem", "tls/a.\u212aey", ".ssh/config", ".ſsh/config"],
  ...[
    ".npmrc",
    ".netrc",
    ".aws/credentials",
    "credentials.json",
    "Secrets.yml",
    "service-account-7.json",
    ".e\u200cnv",
  ],
  ...[".git/config", "vendor/x/.git/config", ".git/modules/a/b/config", "a\\.env", "terraform.tfstate.backup"],
])("the secret %j is listed, but cannot be read or written", (path) => {
  expect(answers(path)).toEqual(SECRET);
});

test.each([
  ...[
    ".git",
    ".git/hooks/pre-commit",
    "a/b/.GIT/HEAD",
    ".g\u200dit/x",
    ".git./x",
    ".git. ./x",
    ".git. .",
    ".git\\hooks\\a",
    ".safeworld/agents/a.md",
    "a/b.pia",
  ],
  ...[".pi/agents/a.md", ".pi/skills", "x/.claude/agents/a.md", ".claude/skills/a/SKILL.md", ".claude"],
  ...[".claude/settings.json", "conf/Policy.yaml", "STATE"],
])("%j can be read, but not written", (path) => {
  expect(answers(path, [], ["conf/policy.yaml", "state"])).toEqual(PROTECTED);
});

test.each([
  ...[".", ".env.example", "api/.env.local.sample", "example.env", ".env/bin/python", "src/env.ts", ".environment"],
  ...["id_rsa.pub", "src/credentials.ts", "monkey", "a.key.ts", ".gitignore", ".github/workflows/ci.yml", "a.git/x"],
  ...[".claude/notes.md", "agents/a.md", "state-of-play.md", "conf/other.yaml"],
])("%j only looks guarded", (path) => {
  expect(answers(path, [], ["conf/policy.yaml", "state"])).toEqual(OPEN);
});

test("a rule that names the exact path lifts the guard for that path and action alone", () => {
  const rules = [{ action: "fs.read", resource: ".env", verdict: "allow" }];
  expect(answers(".env", rules)).toEqual(["allow", "allow", "guard-secret"]);
  expect(answers("api/.env", rules)).toEqual(SECRET);
  expect(answers(".env", [{ ...rules[0], actor: "other" }])).toEqual(SECRET);
  expect(answers(".env", [{ ...rules[0], verdict: "prompt" }])[1]).toBe("prompt");
  expect(answers(".env", [...rules, { ...rules[0], verdict: "deny" }])[1]).toBe("deny fs.read on .env");
});

test.each(["allow", "prompt"])("naming a folder does not lift the guard on what is in it (%s)", (verdict) => {
  expect(answers("api/.env", [{ action: "fs.*", resource: "api", verdict }]).slice(1)).toEqual(SECRET.slice(1));
});

test("a wildcard lifts a guard only if its rule says so", () => {
  const rule = { action: "fs.*", resource: "test/certs/*.pem", verdict: "allow" };
  expect(answers("test/certs/a.pem", [rule])).toEqual(SECRET);
  expect(answers("test/certs/a.pem", [{ ...rule, lift: true }])).toEqual(OPEN);
  expect(answers("a.pem", [{ ...rule, lift: true }])).toEqual(SECRET);
  expect(() => createGate({ rules: [{ ...EVERYTHING, lift: true }] })).toThrow("policy-lift");
});

test("the short cut for ordinary paths never takes one that is guarded or not in normal form", async () => {
  const guard = writeGuard([]);
  const pieces =
    `/ / / . . .. a A - _ \\ .git .pi .ssh config .env env id_rsa ID_ED25519 .pem .KEY .tfstate .backup .pia
    credentials secrets .json .yml _netrc service-account client_secret objects/ pack/a.pack kubeconfig .bundle .bak ~ # .ts
    firebase-adminsdk accessKeys .csv rclone.conf \u212a \u200c \0`.split(/\s+/);
  const path = fc
    .array(fc.constantFrom(...pieces, " ", "\n"), { minLength: 1, maxLength: 4 })
    .map((all) => all.join(""));
  const taken = (await fc.sample(path, { seed: 5, numRuns: 30_000 })).filter((path) => ORDINARY.test(path));
  expect(taken.length).toBeGreaterThan(1000);
  expect(taken.filter((path) => guard.refusal(path) || normalPath(path) !== path || leavesWorkspace(path))).toEqual([]);
});

test("a state folder inside the workspace cannot be read, though the policy file can", () => {
  const gate = createGate(undefined, { protect: ["state", "policy.yaml"] });
  const verdict = (resource) => gate.check({ actor: "script", action: "fs.read", resource }).verdict;
  expect(["state/ledger", "./State//ledger.db", "policy.yaml", "statement"].map(verdict)).toEqual([
    "deny",
    "deny",
    "allow",
    "allow",
  ]);
});

test("a state folder that is the workspace itself leaves nothing to write", () => {
  expect(answers("a/b.txt", [], ["."])[2]).toBe("guard-protected");
});
