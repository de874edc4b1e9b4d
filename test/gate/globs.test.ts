import * as fc from "fast-check";
import picomatch from "picomatch";
import { expect, test } from "vitest";
import { parentsOf, toGlob } from "../../src/gate/globs.ts";
import { createGate } from "../../src/gate/index.ts";
import { PathPattern } from "../../src/gate/paths.ts";

const joined = (separator, maxLength, piece) =>
  fc.array(piece, { minLength: 1, maxLength }).map((pieces) => pieces.join(separator));

test("a pattern with many stars matches what picomatch does", async () => {
  const piece = fc.constantFrom(..."a b [.] ? *a a* *b* {a,ab} {a,b*} [ab] [!a] [*] []a] [[:alpha:]*] \\*".split(" "));
  const name = joined("", 3, piece).filter((text) => !/\*\*/.test(text));
  const pattern = joined("/", 4, fc.oneof(name, name, fc.constantFrom("*", "**")));
  const path = joined("/", 4, fc.constantFrom(..."a b ab ba aab abab .a a.b * a* ]".split(" ")));
  let matches = 0;
  const property = fc.property(pattern, fc.array(path, { minLength: 30, maxLength: 30 }), (pattern, paths) => {
    fc.pre(pattern.includes("*") && pattern !== "**");
    // A pattern for all that is in a folder covers the folder too.
    const theirs = picomatch([pattern, pattern.replace(/(\/\*\*)+$/, "")], {
      dot: true,
      posix: true,
      fastpaths: false,
    });
    const ours = new PathPattern(toGlob(pattern));
    const covered = paths.filter((path) => ours.covers(path));
    expect(covered).toEqual(paths.filter((path) => theirs(path)));
    matches += covered.length;
  });
  await fc.assert(property, { seed: 5, numRuns: 300 });
  expect(matches).toBeGreaterThan(100);
});

test.each([
  ["a.b{1..3}", "a.b2"],
  ["a.[[:digit:]]", "a.2"],
  ["a\\.[[:digit:]]", "a.2"],
  ["a.b/***", "a.b/c"],
])("the dot in %s matches only a dot", (pattern, path) => {
  const glob = new PathPattern(toGlob(pattern));
  expect([".", "x", "/"].map((dot) => glob.covers(path.replace(".", dot)))).toEqual([true, false, false]);
});

test.each([
  ["out/a/b.csv", ["out", "out/a"]],
  ["{out,x}/{a/b,c}/d", ["out", "x", "out/a/b"]],
  ["ou[]t/]/a/*", ["out", "out/a"]],
  ["**/b.csv", ["out", "x", "out/a", "out/a/b", "out/a/b.csv"]],
])("the folders above %s are %j", (pattern, folders) => {
  const parents = parentsOf(pattern).map((glob) => new PathPattern(glob));
  const paths = ["out", "x", "out/a", "out/a/b", "out/a/b.csv"];
  expect(paths.filter((path) => parents.some((parent) => parent.covers(path)))).toEqual(folders);
});

function verdictsOn(path, resource) {
  const rule = (verdict) => ({ action: "fs.read", resource, verdict });
  const policies = [[rule("allow")], [rule("deny"), { action: "fs.read", verdict: "allow" }]];
  return policies.map(
    (rules) => createGate({ rules }).check({ actor: "a", action: "fs.read", resource: path }).verdict,
  );
}

test.each([
  ["{**/*.csv,**/*.tsv}", "a.tsv"],
  ["{a/**,b/**}", "b"],
  ["{a/,b/}", "b/c"],
  ["{./a,./b}", "b"],
  ["a/{x,{**,y}/*.csv}", "a/b/c/d.csv"],
  ["{a,**}", "b/c"],
  ["a/{../b/**,c}", "b/c"],
])("each choice in %s is a pattern of its own, so it covers %s", (resource, path) => {
  expect(verdictsOn(path, resource)).toEqual(["allow", "deny"]);
});

test.each([
  ["app/[...slug]/**", "app/[...slug]/page.tsx"],
  ["a[{]", "a[{]"],
  ["photos [2020-24]", "Photos [2020-24]/a.png"],
])("a denial of %s also covers the name as it is written", (resource, path) => {
  expect(verdictsOn(path, resource)).toEqual(["deny", "deny"]);
});

test.each([
  ["{/a,/b}", "relative to the workspace"],
  ["{a/,b/}".repeat(9), "256"],
])("%s is refused", (resource, message) => {
  expect(() => verdictsOn("a", resource)).toThrow(message);
});

test.each(["gpt-4o", "*gpt*", "openai", "{gpt-4*,google/*}"])("a denial of the model %s needs no slash", (resource) => {
  const gate = createGate({ rules: [{ id: "no", action: "ai.prompt", resource, verdict: "deny" }] });
  const ruleOn = (model) => gate.check({ actor: "a", action: "ai.prompt", resource: model }).rule;
  expect(["openai/gpt-4o", "anthropic/claude"].map(ruleOn)).toEqual(["no", "no-rule"]);
});
