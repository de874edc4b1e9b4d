import { expect, test } from "vitest";
import { moment } from "../../src/cli/arguments.ts";
import { setVariables } from "../support/variables.ts";
import { workspace } from "./support.ts";

test.each([
  ["launch", "BAD_USAGE", "launch"],
  ["run a.js --timeout soon", "BAD_USAGE", "whole number"],
  ["run scout --input a=1", "BAD_USAGE", "--input"],
  ["run missing.js", "NOT_FOUND", "missing.js"],
  ["commit 123456", "NOT_FOUND", "123456"],
  ["commit 123456 --interactive", "BAD_USAGE", "terminal"],
  ["log --since yesterday", "BAD_USAGE", "date"],
  ["log --since 2026-02-31", "BAD_USAGE", "date"],
  ["plans --policy a.yaml --policy b.yaml", "BAD_USAGE", "only once"],
  ["plans --servers a.json --servers b.json", "BAD_USAGE", "only once"],
  ["review --port 70000", "BAD_USAGE", "port"],
  ["plans --policy a.txt", "INVALID_FILE", "policy"],
])("`%s --json` ends with status 2 and one document that names the cause", async (line, code, cause) => {
  const result = await workspace().command(`${line} --json`);
  expect(result.json()).toMatchObject({ ok: false, error: { code, message: expect.stringContaining(cause) } });
  expect(result.status).toBe(2);
});

test("check reports each file's findings under the name that was typed", async () => {
  const { command } = workspace({ "good.yaml": "rules: []", "bad.yaml": "rules: []\nrulez: []" });
  const result = await command("check good.yaml bad.yaml --json");
  expect(result.json()).toMatchObject({
    ok: false,
    findings: [{ file: "bad.yaml", rule: "policy-unknown-key", line: 2 }],
  });
  expect(result.status).toBe(2);
});

test("the policy that init prints can be explained, and guards its own file", async () => {
  const { command } = workspace({ "policy.yaml": (await workspace().command("policy init")).stdout });
  const explain = (path) => command(`policy explain script fs.write ${path} --policy policy.yaml --json`);
  expect((await explain("a.txt")).json()).toMatchObject({ verdict: "allow", rule: "allow fs.write on **" });
  expect((await explain("policy.yaml")).json()).toMatchObject({ verdict: "deny", rule: "guard-protected" });
});

test("doctor starts a sandbox, and reports that its isolate is on", async () => {
  expect(await workspace().command("doctor")).toMatchObject({
    status: 0,
    stdout: expect.stringMatching(/on +isolate/),
  });
});

test("a date with no time starts at midnight on the clock that the log is printed in", () => {
  setVariables({ TZ: "Asia/Tokyo" });
  expect(moment("2026-03-01").toISOString()).toBe("2026-02-28T15:00:00.000Z");
  expect(moment("2026-03-01T09:00Z").toISOString()).toBe("2026-03-01T09:00:00.000Z");
});

test("a worker says that it does not apply a policy", async () => {
  const { stderr } = await workspace().command("worker --queue unused --concurrency 0 --policy p.yaml");
  expect(stderr).toMatch(/--policy has no effect on a worker.*concurrency/s);
});
