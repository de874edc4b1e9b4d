import { describe, expect, test } from "vitest";
import { compileGate } from "../../src/gate/compile.ts";
import { createGate, DEFAULT_POLICY_TEXT } from "../../src/gate/index.ts";
import { linkLeavesWorkspace } from "../../src/gate/paths.ts";

const allow = (action, resource?, more?) => ({ action, resource, verdict: "allow", ...more });
const deny = (action, resource?) => ({ action, resource, verdict: "deny" });
const check = (rules, action, resource, actor = "script") =>
  createGate({ actions: { "crm.find": { risk: 1 } }, rules }).check({ actor, action, resource });
const verdict = (...args) => check(...args).verdict;

test("the default answer is no: without a rule, for an undeclared action, and on an error while deciding", () => {
  expect(check([], "fs.read", "a")).toMatchObject({ verdict: "deny", rule: "no-rule" });
  expect(check([allow("*")], "launch", "a")).toMatchObject({ verdict: "deny", rule: "undeclared-action" });
  expect(verdict([allow("*")], "constructor", "a")).toBe("deny");
  const gate = createGate({ rules: [allow("*")] });
  const throwing = {
    get actor() {
      throw new Error("no");
    },
  };
  const sound = { actor: "a", action: "fs.read", resource: "x" };
  // A list would be taken for its one item, were it used as a key.
  const listed = Object.entries(sound).map(([key, value]) => ({ ...sound, [key]: [value] }));
  expect(gate.check(sound).verdict).toBe("allow");
  for (const request of [null, {}, throwing, ...listed]) {
    expect(gate.check(request)).toMatchObject({ verdict: "deny", rule: "bad-request" });
  }
});

test("with no policy, and with the one that `policy init` prints, files may be used and nothing else", () => {
  for (const gate of [createGate(), createGate(DEFAULT_POLICY_TEXT)]) {
    const verdicts = ["fs.read", "fs.list", "fs.write", "http.get", "ai.prompt"].map(
      (action) => gate.check({ actor: "anyone", action, resource: "example.com" }).verdict,
    );
    expect(verdicts).toEqual(["allow", "allow", "allow", "deny", "deny"]);
  }
});

test("a decision cites the rule's own id and reason, or ones made from the rule", () => {
  expect(check([{ ...deny("fs.read", "hr/**"), id: "hr", reason: "Ask HR." }], "fs.read", "hr/pay.csv")).toEqual({
    verdict: "deny",
    rule: "hr",
    reason: "Ask HR.",
  });
  expect(check([allow("fs.read", "a/**")], "fs.read", "a/b").rule).toBe("allow fs.read on a/**");
});

test("a rule for one name does not cover a project's agent of that name", () => {
  const rules = [allow("fs.read", "a", { actor: "billing" }), allow("fs.read", "b", { actor: "project:*" })];
  expect(verdict(rules, "fs.read", "a", "billing")).toBe("allow");
  expect(verdict(rules, "fs.read", "a", "project:billing")).toBe("deny");
  expect(verdict(rules, "fs.read", "b", "project:billing")).toBe("allow");
  expect(verdict(rules, "fs.read", "b", "projects:billing")).toBe("deny");
  expect(verdict(rules, "fs.read", "b", "__proto__")).toBe("deny");
});

describe("paths", () => {
  test.each([
    ["**", [".", ".hidden/.too", "line\nbreak"], ["../a", "/etc/passwd", "a/../..", "a\0b"]],
    [
      "data/**",
      ["data", "data/", "./data//a", "x/../data/.a", "data/a\nb"],
      ["data-old/a", "data/../a", "DATA/a", "."],
    ],
    ["*/{ab/c,d}/*-*", ["x/ab/c/1-2", "x/d/1-2"], ["x/ab/1-2", "x/d/12"]],
    ["data/*", ["data/a"], ["data", "data/a/b"]],
    ["./data/", ["data", "data/a/b"], ["database"]],
    ["*.md", ["a.md", ".md", "a\nb.md"], ["docs/a.md", "a.mdx", "a.md\n"]],
    ["**/*.{csv,md}", ["a.csv", ".a/b\n/c.md"], ["a.txt"]],
    ["*/out/**", ["a/out", "a/out/b"], ["out", "a/b/out"]],
    ["app/(shop)/a+b|c/*", ["app/(shop)/a+b|c/x"], ["app/shop/aab/x", "c/x"]],
    ["app/[id]/*", ["app/[id]/page.tsx", "app/i/page.tsx"], ["app/x/page.tsx"]],
  ])("%s covers what it says, however the path is spelt", (glob, covered, uncovered) => {
    const isAllowed = (path) => verdict([allow("fs.read", glob)], "fs.read", path) === "allow";
    expect([...covered, ...uncovered].filter(isAllowed)).toEqual(covered);
  });

  test.each([
    "privé/a",
    "./privé//a",
    "x/../privé/a",
    "/privé/a",
    "PRIVÉ/a",
    "prive\u0301/a",
    "pri\u200cvé/a",
    "privé",
  ])("%j does not get round a denial", (path) => {
    for (const denied of ["privé/**", "privé", "Priv?/**", "**/privé", "*"]) {
      expect(verdict([allow("*"), deny("fs.*", denied)], "fs.read", path)).toBe("deny");
      expect(verdict([allow("*"), deny("crm.find", denied)], "crm.find", path)).toBe("deny");
    }
  });

  test("a name that climbs does not get round a denial, nor into a grant", () => {
    expect(verdict([allow("*"), deny("crm.find", "a")], "crm.find", "../../a")).toBe("deny");
    expect(verdict([allow("crm.find", "a")], "crm.find", "../a")).toBe("deny");
  });

  test("in a long table, a denial is found at every depth", () => {
    const others = Array.from({ length: 20 }, (_, n) => allow("fs.read", `other/${n}`));
    for (const denied of ["a", "a/b", "a/b/c", "a/b/c/d"]) {
      expect(verdict([...others, allow("fs.read"), deny("fs.read", denied)], "fs.read", "a/b/c/d")).toBe("deny");
    }
  });

  test("a link leaves the workspace by an absolute target, or by climbing from its own folder", () => {
    const leaves = ["/workspace/a", "../../b", "../b", "b"].map((target) => linkLeavesWorkspace("a/link", target));
    expect(leaves).toEqual([true, true, false, false]);
  });

  test("listing follows the rules for reading, and can be granted alone", () => {
    expect(verdict([allow("fs.read", "a/**")], "fs.list", "a")).toBe("allow");
    expect(verdict([allow("fs.list"), deny("fs.read", "a/**")], "fs.list", "a")).toBe("deny");
    expect(verdict([allow("fs.list")], "fs.list", "a")).toBe("allow");
    expect(verdict([allow("fs.list")], "fs.read", "a")).toBe("deny");
  });
});

describe("hosts", () => {
  test.each([
    ["Example.com", ["example.com", "EXAMPLE.COM.", "example.com:8443"], ["a.example.com", "example.com.evil.test"]],
    ["*.example.com", ["a.example.com", "a.b.example.com:81"], ["example.com", "badexample.com"]],
    ["example.com:8443", ["example.com:8443"], ["example.com", "example.com:8444", "example.com:8443@evil.test"]],
    ["example.com:443", ["example.com"], ["example.com:80"]],
    ["example.com:80", ["example.com"], ["example.com:443"]],
    ["**.example.com:*", ["a.example.com:65535", "a.example.com.."], ["example.com", "a.example.com:65536"]],
    ["bücher.example", ["xn--bcher-kva.example"], ["bucher.example"]],
    ["*", ["example.com", "8.8.8.8"], ["127.0.0.1", "localhost:80", "a.localhost", "[::1]", "", "a/b"]],
    ["127.0.0.1", ["127.0.0.1:9", "0x7f.1", "2130706433"], ["127.0.0.2", "localhost", "[::ffff:127.0.0.1]"]],
    ["::1", ["[::1]:8080", "[0:0::1]"], ["[::2]"]],
  ])("%s covers what it says, however the host is spelt", (pattern, covered, uncovered) => {
    const isAllowed = (host) => verdict([allow("http.get", pattern)], "http.get", host) === "allow";
    expect([...covered, ...uncovered].filter(isAllowed)).toEqual(covered);
  });

  test("a rule for everything does not name a private address", () => {
    expect(check([allow("*")], "http.get", "10.0.0.1")).toMatchObject({ verdict: "deny", rule: "private-address" });
  });

  test("what is no host is refused", () => {
    expect(check([allow("*")], "http.get", "a b")).toMatchObject({ verdict: "deny", rule: "bad-resource" });
  });

  test("one rule that names a private address is enough, and a denial of it is cited", () => {
    expect(verdict([allow("*"), allow("http.get", "10.0.0.1:*")], "http.get", "10.0.0.1")).toBe("allow");
    expect(check([deny("http.get")], "http.get", "10.0.0.1").rule).toBe("deny http.get");
  });

  test("a rule on every action for a path covers no host", () => {
    expect(verdict([allow("*", "data/**")], "http.get", "example.com")).toBe("deny");
  });
});

test("a provider's wildcard covers a model whose id has slashes", () => {
  expect(verdict([allow("ai.prompt", "openai/*")], "ai.prompt", "openai/meta/llama:8b")).toBe("allow");
  expect(verdict([allow("ai.prompt", "openai/*")], "ai.prompt", "anthropic/claude")).toBe("deny");
});

test("before a resource is known, an action is denied only if none could be allowed", () => {
  const hope = (rules, action = "fs.read") => createGate({ rules }).checkAction("script", action).verdict;
  expect(hope([allow("fs.read", "a/**"), deny("fs.read", "a/b")])).toBe("allow");
  expect(hope([allow("fs.read", "a/**"), deny("fs.read", "**")])).toBe("deny");
  expect(hope([deny("fs.read", "a")])).toBe("deny");
  expect(createGate({ rules: [deny("fs.read", "a")] }).checkAction("script", "fs.read").rule).toBe("no-rule");
  expect(hope([allow("*")], "launch")).toBe("deny");
  expect(hope([allow("http.post")], "http.post")).toBe("deny");
});

test("changing the policy object afterwards does not change the gate or its spec", () => {
  const policy = { rules: [allow("fs.read", "a")], commit: { under: ["a"] } };
  const gate = createGate(policy);
  policy.rules[0].resource = "b";
  policy.commit.under.push("b");
  expect(compileGate(gate.spec).check({ actor: "x", action: "fs.read", resource: "b" }).verdict).toBe("deny");
  expect(gate.unattended).toEqual({ under: ["a"] });
});

test("leave to write in a folder is leave to make the folders above it, and nothing else there", () => {
  const gate = createGate({
    rules: [
      { action: "fs.write", resource: "out/reports/**", verdict: "allow" },
      { action: "fs.write", resource: "site/*/{a/b,c}.md", verdict: "allow" },
      { action: "fs.write", resource: "site/old", verdict: "deny" },
    ],
  });
  const may = (action) => (resource) => gate.check({ actor: "script", action, resource }).verdict === "allow";
  const paths = ["out", "out/reports", "out/other", "site", "site/new", "site/old", "site/.git", "other"];
  expect(paths.filter(may("fs.mkdir"))).toEqual(["out", "out/reports", "site", "site/new"]);
  expect(paths.filter(may("fs.write"))).toEqual(["out/reports"]);
});

test.each([
  ["**/a/**/a/**/a/**/a/**/b", "a/".repeat(2000)],
  ["**/*a*a*a*a*a*a*b", "a".repeat(4000)],
])("no path keeps the gate busy with the pattern %s", (resource, path) => {
  const gate = createGate({ rules: [{ action: "fs.read", resource, verdict: "allow" }] });
  const verdict = (end) => gate.check({ actor: "script", action: "fs.read", resource: path + end }).verdict;
  expect(["b", "c"].map(verdict)).toEqual(["allow", "deny"]);
});

test.each(["fs.read", "crm.find"])("%s takes a resource of up to 4,096 characters", (action) => {
  expect(check([allow("*")], action, "a".repeat(4097))).toMatchObject({ verdict: "deny", rule: "bad-resource" });
  expect(verdict([allow("*")], action, "a".repeat(4096))).toBe("allow");
});

test.each(["fs.write", "fs.*", "*"])("a denial of %s does not bear on the folders above it", (action) => {
  expect(verdict([allow(action, "a/b/c")], "fs.mkdir", "a/b")).toBe("allow");
  expect(check([deny(action, "a/b/c")], "fs.mkdir", "a/b").rule).toBe("no-rule");
});

test("a denial of * covers a name that is empty or has slashes", () => {
  const rules = [allow("crm.find"), deny("crm.find", "*")];
  expect(["", "a/b", ".."].map((name) => verdict(rules, "crm.find", name))).toEqual(["deny", "deny", "deny"]);
});
