import * as fc from "fast-check";
import { expect, test } from "vitest";
import { compileGate } from "../../src/gate/compile.ts";
import { createGate } from "../../src/gate/index.ts";

const AUTHORITIES = ["advisory", "delegated", "autonomous", "emergency-override"];

function matchesSegments([head, ...rest], path) {
  if (head === undefined) return path.length === 0;
  if (head === "**")
    return matchesSegments(rest, path) || (path.length > 0 && matchesSegments([head, ...rest], path.slice(1)));
  const fits = head.startsWith("*") ? path[0]?.endsWith(head.slice(1)) : path[0] === head;
  return Boolean(fits) && matchesSegments(rest, path.slice(1));
}

/** The policy's meaning, as plainly as it can be written. */
function reference(policy, { actor, action, resource }) {
  const named = (pattern = "*", name) =>
    pattern.endsWith("*") ? name.startsWith(pattern.slice(0, -1)) : pattern === name;
  const covers = ({ resource: glob = "**", verdict }) =>
    matchesSegments((verdict === "allow" ? glob : `${glob}/**`).split("/"), resource.split("/"));
  const verdicts = policy.rules
    .filter((rule) => named(rule.actor, actor) && named(rule.action, action) && covers(rule))
    .map((rule) => rule.verdict);
  const risk = policy.actions[action]?.risk;
  const level = AUTHORITIES.indexOf(policy.actors[actor]?.authority ?? "advisory") + 1;
  if (risk === undefined || risk > level) return "deny";
  return ["deny", "prompt", "allow"].find((verdict) => verdicts.includes(verdict)) ?? "deny";
}

const any = (...values) => fc.constantFrom(...values);
const joined = (...segments) => fc.array(any(...segments), { minLength: 1, maxLength: 3 }).map((all) => all.join("/"));
const risk = fc.record({ risk: any(1, 1, 2, 3, 4) });
const authority = fc.record({ authority: any(...AUTHORITIES) });

const rule = fc.record({
  actor: any(undefined, "*", "ann", "team:bob", "team:*"),
  action: any("*", "fs.*", "fs.read", "fs.write", "doc.*", "doc.sign", "rocket.launch"),
  resource: fc.option(joined("a", "ab", ".c", "d.txt", "*.txt", "**"), { nil: undefined }),
  verdict: any("allow", "allow", "allow", "prompt", "deny"),
});
const policy = fc.record({
  actions: fc.record({ "fs.read": risk, "fs.write": risk, "doc.sign": risk }),
  actors: fc.record({ ann: authority, "team:bob": authority }),
  // A long table is searched differently from a short one.
  rules: fc
    .tuple(fc.array(rule, { maxLength: 12, size: "max" }), any(0, 20))
    .map(([rules, more]) => [...rules, ...Array(more).fill({ action: "*", resource: "elsewhere", verdict: "allow" })]),
});
const request = fc.record({
  actor: any("ann", "team:bob", "team:cy", "anne"),
  action: any("fs.read", "fs.write", "doc.sign", "rocket.launch"),
  resource: joined("a", "ab", ".c", "d.txt", "e\nf.txt"),
});

test("the compiled gate agrees with the reference evaluator, in any rule order and after a trip through JSON", async () => {
  const seen = new Set();
  const property = fc.property(
    policy,
    fc.array(request, { minLength: 30, maxLength: 30 }),
    fc.gen(),
    (policy, requests, draw) => {
      const gate = createGate(policy);
      const rules = draw(fc.shuffledSubarray, policy.rules, { minLength: policy.rules.length });
      const shuffled = compileGate(JSON.parse(JSON.stringify(createGate({ ...policy, rules }).spec)));
      const decisions = requests.map(gate.check);
      expect(decisions.map(({ verdict }) => verdict)).toEqual(requests.map((request) => reference(policy, request)));
      expect(requests.map(shuffled.check)).toEqual(decisions);
      for (const { verdict } of decisions) seen.add(verdict);
    },
  );
  await fc.assert(property, { seed: 5, numRuns: 500 });
  expect(seen.size).toBe(3);
});
