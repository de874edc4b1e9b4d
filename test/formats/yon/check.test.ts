import { hash } from "node:crypto";
import { expect, test } from "vitest";
import { block, check, errorsIn, policy, workflow } from "./support.ts";

const PRINT = "a io.print args=[msg=hi]";
const rids = ({ stages }) => stages.map((stage) => stage.map(({ rid }) => rid).join(" "));

test.each([
  [["a io.print in=[ref:ghost]"], "E004", /'ref:ghost' is a dangling reference/],
  [[`${PRINT} rules=[rid:rule:ghost]`], "E004", /'rid:rule:ghost' is not defined/],
  [["a io.print in=[ref:y] out=[ref:x]", "b io.print in=[ref:x] out=[ref:y]"], "E101", /cycle.*a -> b -> a/],
  [["a io.print in=[ref:x] out=[ref:x]"], "E101", /a -> a/],
  [[PRINT, "@CATCH target=a do=a"], "E101", /a -> a/],
  [[PRINT, PRINT], "E001", /Duplicate id/],
  [[PRINT, "@STEP n=1 rid=b op=std:sys.clock"], "E001", /Duplicate step number/],
  [["@STEP n=one rid=b op=std:sys.clock"], "E001", /whole number, not 'one'/],
  [["a io.print args=[msg=two words]"], "E001", /needs quotes/],
  [["a control.sleep args=[ms:int=soon]"], "E001", /not of the type int/],
  [["a control.if args=[cond=true,then_step=rid:nowhere]"], "E004", /no step/],
  [[PRINT, "@RETRY target=a max=101"], "E001", /at most 100/],
  [
    [PRINT, "loop control.foreach args=[items=[1],step=gate]", "gate control.if args=[then_step=a]"],
    "yon-unsupported",
    /would not repeat/,
  ],
  [[PRINT, "@BLOOP a=1"], "E001", /not a tag/],
  ...["@RETRY max=1", "@CATCH do=a", "@CHECK assert=true", "@VOID", "@PATCH set=[msg=x]"].map((record) => [
    [PRINT, `${record} target=rid:step:b`],
    "E004",
    /'rid:step:b'/,
  ]),
])("check refuses %j and names the cause", async (lines, rule, message) => {
  expect(await errorsIn(workflow(...lines))).toMatchObject([{ rule, message: expect.stringMatching(message) }]);
});

test.each([
  ["@TENET rid=t level=L0 content=Never", /@TENET/],
  ["@HALT reason=stop", /@HALT/],
  ["@SCOPE paths=[src]", /@SCOPE/],
  ['b sys.clock when="ref:x > 1"', /'when'/],
  ['@CHECK rid=c assert="the plan is sound"', /cannot be evaluated/],
  ['@RULE op=std:fs.write action=DENY path="src/**"', /host's policy/],
  ['@VOID target=a when="ref:x > 1"\n@STEP n=9 rid=b op=std:sys.clock', /'when'/],
  ["@PATCH target=a set=[msg=x] in=[y]", /'in'/],
  ["@PATCH rid=p target=a set=[msg=x]\n@VOID target=p", /another edit/],
  [`${block("b", "old")}\n@PATCH target=b set=[content=new]`, /content cannot be patched/],
  ["@CFG id=c val=1 set=[limit=5]", /not both/],
  ["@YIELD value=1 after=a", /'after'/],
  ["@CFG id=c limit=5", /'limit'/],
  ['@MAP id=m set=["a"->"b"]', /'set'/],
  ["@INPUT name=x schema=person", /not a JSON Schema/],
  ["b fs.write args=[path=a,content=b,append=true]", /no argument 'append'/],
])("%j would restrict a run and is not enforced, so it is refused", async (line, message) => {
  const text = workflow(PRINT, line).replace("kind=workflow", "with=[governance]");
  expect(await errorsIn(text)).toMatchObject([{ rule: "yon-unsupported", message: expect.stringMatching(message) }]);
});

test("an operation that is not registered is only a warning", async () => {
  const { findings, stages } = await check(workflow("a db.insert", "b fs.read"));
  expect(findings.map(({ rule, severity }) => `${rule} ${severity}`)).toEqual([
    "E102 warning",
    "yon-unsupported warning",
  ]);
  expect(stages[0][0]).toMatchObject({ rid: "a", class: null, verdict: "deny" });
});

test("the header's profile decides which records a document may hold", async () => {
  const under = (fields) => errorsIn(workflow(PRINT).replace("kind=workflow", fields));
  expect(await under("profile=decl")).toMatchObject([{ message: expect.stringMatching(/feature 'workflow'/) }]);
  expect(await under("profile=core with=[workflow]")).toEqual([]);
  expect(await under("without=[workflow]")).toHaveLength(1);
  expect(await under("profile=audit")).toMatchObject([{ message: expect.stringMatching(/@STAMP/) }]);
});

test("a block must match its hash and its length", async () => {
  const signed = (content) => workflow(block("b", content, `sha256=${hash("sha256", "pay\n10")}`), PRINT);
  expect(await errorsIn(signed("pay\n10"))).toEqual([]);
  expect(await errorsIn(signed("pay\n10").replaceAll("\n", "\r\n"))).toEqual([]);
  expect(await errorsIn(signed("pay\n99"))).toMatchObject([{ message: expect.stringMatching(/sha256/) }]);
  expect(await errorsIn(workflow(block("b", "abc", "bytes:bytes=9")))).toHaveLength(1);
});

test("check shows the stages, with each step's class and verdict", async () => {
  const text = workflow(
    "read fs.read args=[path=a] out=[ref:a]",
    "get http.get args=[url=https://example.com] out=[ref:b]",
    "hash data.hash in=[ref:a,ref:b] out=[ref:c]",
    "save fs.write in=[ref:c] args=[path=c]",
  );
  const { findings, stages, summary } = await check(text, policy("ALLOW std:fs.read", "PROMPT std:fs.write"));
  expect(findings).toMatchObject([{ rule: "E003", severity: "warning" }]);
  expect(stages.map((stage) => stage.map((step) => `${step.rid} ${step.class} ${step.verdict}`))).toEqual([
    ["read GATE allow", "get GATE deny"],
    ["hash SAFE allow"],
    ["save RISK prompt"],
  ]);
  expect(summary.join("\n")).toMatch(/Stage 3\n {2}RISK {2}prompt {2}save/);
});

test("only steps whose paths overlap wait for each other", async () => {
  const text = workflow(
    "a fs.write args=[path=out/a,content=1]",
    "b fs.write args=[path=out/b,content=1]",
    "again fs.append args=[path=./OUT/x/../A,content=2]",
    "list fs.list args=[path=out]",
    "read fs.read args=[path=out/b]",
    "other fs.read args=[path=other]",
    "wipe fs.delete args=[path=out]",
  );
  expect(rids(await check(text, policy("ALLOW std:fs.*")))).toEqual(["a b other", "again read", "list", "wipe"]);
});

test("a long block that is cited without end, and JSON nested without end, meet a limit", async () => {
  const citing = Array.from({ length: 300 }, (_, n) => `s${n} io.print in=[block:long]`);
  expect(await errorsIn(workflow(block("long", "x".repeat(2 ** 20)), ...citing))).toMatchObject([
    { message: expect.stringMatching(/each time they are cited/) },
  ]);
  const deep = block("deep", "[".repeat(50_000) + "]".repeat(50_000));
  expect(await errorsIn(workflow(deep, "a control.foreach in=[block:deep]"))).toHaveLength(1);
});

test("a chain of 10,000 steps is planned, and a cycle of as many is named in brief", async () => {
  const link = (n) => `s${n} data.hash in=[ref:v${n + 1}] out=[ref:v${n}]`;
  const chain = Array.from({ length: 10_000 }, (_, n) => link(n));
  const stages = rids(await check(workflow(...chain, "@CFG id=v10000 set=[a=1]")));
  expect([stages.length, stages[0]]).toEqual([10_000, "s9999"]);
  const [{ rule, message }] = await errorsIn(workflow(...chain, "last data.hash in=[ref:v0] out=[ref:v10000]"));
  expect([rule, message.length < 200]).toEqual(["E101", true]);
});
