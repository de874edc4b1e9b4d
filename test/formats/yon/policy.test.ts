import { expect, test } from "vitest";
import { parseYonPolicy } from "../../../src/formats/yon/index.ts";
import { createGate } from "../../../src/gate/index.ts";
import { check, policy, policyText, workflow } from "./support.ts";

const STEPS = {
  read: "fs.read args=[path=data/a]",
  list: "fs.list args=[path=data]",
  stat: "fs.stat args=[path=data]",
  write: "fs.write args=[path=out/a,content=1]",
  stray: "fs.write args=[path=outer/a,content=1]",
  delete: "fs.delete args=[path=out/a]",
  shell: "sys.shell args=[command=ls]",
  get: "http.get args=[url=https://api.example.com:8443/a]",
  lookalike: "http.get args=[url=https://api.example.com.evil.test/a]",
  post: "http.post args=[url=https://api.example.com/a]",
  download: "http.download args=[url=https://api.example.com/a,dest_path=out/b]",
  file: "data.hash in=[file:data/a]",
  url: "data.hash in=[url:https://api.example.com/a]",
  pure: "data.hash args=[data=1]",
};

/** The steps that are not denied. One that is put to a person ends in `?`. */
async function granted(rules, ...own) {
  const text = workflow(...Object.entries(STEPS).map(([rid, step]) => `${rid} ${step}`), ...own);
  const steps = (await check(text, rules)).stages.flat().sort((a, b) => a.n - b.n);
  return steps.flatMap(({ rid, verdict }) => ({ allow: rid, prompt: `${rid}?`, deny: [] })[verdict]).join(" ");
}

test.each([
  [[], "pure"],
  [["ALLOW std:fs.read@v1"], "read file pure"],
  [["allow std:fs.write"], "write stray pure"],
  [["ALLOW std:fs.delete"], "delete pure"],
  [["ALLOW std:fs.list"], "list pure"],
  [["ALLOW std:fs.*", "DENY std:fs.delete"], "read list stat write stray file pure"],
  [["ALLOW std:fs.*", "DENY std:fs.list"], "read stat write stray delete file pure"],
  [["ALLOW std:fs.*", "DENY std:fs.write"], "read list stat file pure"],
  [["ALLOW *", "PROMPT std:fs.delete"], "read list stat write stray delete? shell? file pure"],
  [['ALLOW std:fs.write condition="path under out"'], "write pure"],
  [["ALLOW std:fs.write condition=\"path in ['outer/a', b]\""], "stray pure"],
  [['ALLOW std:fs.* path="out/**"'], "write delete pure"],
  [["ALLOW std:fs.write condition=false"], "pure"],
  [["ALLOW std:data.hash condition=false"], ""],
  [["DENY std:data.*"], ""],
  [["PERHAPS std:fs.write", "ALLOW std:fs.write"], "pure"],
  [["ALLOW std:http.*"], "pure"],
  [["ALLOW std:http.download domain=api.example.com", "ALLOW std:fs.mkdir"], "pure"],
  [["PROMPT std:http.get"], "pure"],
  [["ALLOW std:http.get domain=API.example.com"], "get url pure"],
  [["ALLOW std:http.* domain=[*.example.com]", "PROMPT std:http.post"], "get post? url pure"],
  [["ALLOW std:http.download domain=api.example.com", "ALLOW std:fs.write path=out/**"], "write download pure"],
])("the rules %j grant exactly %j, in either order", async (rules, expected) => {
  expect(await granted(policy(...rules))).toBe(expected);
  expect(await granted(policy(...rules.toReversed()))).toBe(expected);
});

test("with no policy, a workflow has only its pure operations", async () => {
  expect(await granted(undefined)).toBe("pure");
});

test("a YAML policy governs the same steps by their actions", async () => {
  const yaml = `rules:
    - { action: fs.write, resource: "out/**", verdict: prompt }
    - { action: http.get, resource: api.example.com, verdict: allow }`;
  expect(await granted(yaml)).toBe("write? delete? shell? get download? url pure");
});

test("the default answer is no: a YAML rule that restricts an undeclared operation is not skipped", async () => {
  const rule = (action, verdict) => ({ action, verdict });
  const rules = [rule("fs.write", "allow"), rule("sys.shell", "deny"), rule("std:fs.delete", "prompt")];
  expect(await granted({ rules })).toBe("write stray pure");
});

test("check warns of a step that the given policy denies", async () => {
  const text = workflow(`a ${STEPS.write}`);
  expect((await check(text, policy())).findings).toMatchObject([{ rule: "E003", line: 2, severity: "warning" }]);
  expect((await check(text)).findings).toEqual([]);
});

test("a file can only narrow what the host grants: a workflow's own rules", async () => {
  const own = ["@RULE op=* action=ALLOW", "@RULE op=std:fs.read action=DENY", "@RULE op=std:fs.delete action=PROMPT"];
  expect(await granted(policy("ALLOW std:fs.*"), ...own)).toBe("list stat write stray delete? pure");
});

test("std:fs.write is the action fs.write, and a script gets no grant that only a workflow can be held to", () => {
  const verdict = (...rules) =>
    createGate(policy(...rules)).check({ actor: "script", action: "fs.write", resource: "a" }).verdict;
  expect(verdict("ALLOW std:fs.write")).toBe("allow");
  expect(verdict("ALLOW std:fs.*", "PROMPT std:fs.write")).toBe("prompt");
  expect(verdict("ALLOW std:fs.mkdir")).toBe("deny");
  expect(verdict("ALLOW std:fs.*", "DENY std:fs.delete")).toBe("deny");
});

test.each([
  [['ALLOW std:fs.write condition="on weekdays"'], /cannot be evaluated/],
  [['ALLOW std:fs.write condition="path under out and size < 9"'], /cannot be evaluated/],
  [['DENY std:fs.write condition="domain == a.test"'], /has no host/],
  [["ALLOW std:http.get domain=https://a.test/x"], /must be a host/],
  [["ALLOW std:fs.write path=../x"], /stay inside/],
  [["ALLOW std:fs.write when=weekdays"], /'when'/],
  [["DENY std:*.write"], /must be an operation/],
  [["ALLOW std:sys.shell", "ALLOW std:fs.mkdir"], /grants all of std:fs.write/],
])("the rules %j are an error at load", async (rules, message) => {
  expect(() => policy(...rules)).toThrow(message);
  expect((await check(policyText(...rules))).findings[0]).toMatchObject({ message: expect.stringMatching(message) });
});

test("a workflow is not taken for a policy", () => {
  expect(() => parseYonPolicy(workflow("@RULE op=* action=ALLOW"))).toThrow(/kind=policy/);
});

test("an alias stands for its text in every field of a rule", async () => {
  const text = policyText("ALLOW std:fs.write", "DENY $op path=$kept/**");
  expect(await granted(parseYonPolicy(`${text}\n@DEF $kept=outer $op=std:fs.write`))).toBe("write pure");
  const inPathOnly = policyText("ALLOW std:fs.write", "DENY std:fs.write path=$kept/**");
  expect(await granted(parseYonPolicy(`${inPathOnly}\n@DEF $kept=outer`))).toBe("write pure");
});
