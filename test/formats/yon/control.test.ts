import { hash } from "node:crypto";
import { expect, onTestFinished, test, vi } from "vitest";
import * as z from "zod";
import { block, events, policy, setUpWorkflows, sharedRun, workflow } from "./support.ts";

let meeting = [];
const functions = {
  /** Answers only once eight calls are waiting at the same time. */
  meet: {
    action: "test.meet",
    input: z.object({}),
    query: () =>
      new Promise((resolve) => {
        if (meeting.push(resolve) === 8) for (const release of meeting.splice(0)) release(true);
      }),
  },
};
const run = await sharedRun({ functions, policy: policy("ALLOW host:test.meet", "ALLOW std:workflow.call") });
const say = (rid, more = "") => `${rid} io.print args=[msg=${rid}] ${more}`;
const said = async (lines, options) => {
  const { stdout, error } = await run(lines, options);
  return [...stdout.split("\n").filter(Boolean), ...(error ? [error.code] : [])].join(" ");
};
const FAILS = "bad data.parse args=[text=nonsense]";

test("independent steps really run at the same time", async () => {
  meeting = [];
  const steps = Array.from({ length: 8 }, (_, n) => `s${n} host:meet`);
  const joined = "all control.parallel args=[steps=[s0,s1,s2,s3,s4,s5,s6,s7]] out=[ref:all]";
  expect((await run([...steps, joined])).value).toEqual({ all: Array(8).fill(true) });
});

test("what steps print is in numbered order, whichever finishes first", async () => {
  expect(await said(["nap control.sleep args=[ms=20] out=[ref:n]", say("a", "in=[ref:n]"), say("b")])).toBe("a b");
});

test("a branch waits for its gate, and the other branch and its dependents are skipped", async () => {
  const lines = [
    "@INPUT name=size type=int",
    say("big", "out=[ref:b]"),
    say("small"),
    say("after-big", "in=[ref:b]"),
    'gate control.if args=[cond="ref:size > 5",then_step=rid:big,else_step=rid:small]',
  ];
  expect(await said(lines, { input: { size: "9" } })).toBe("big after-big");
  expect(await said(lines, { input: { size: 2 } })).toBe("small");
});

test("branches that bind one name join again", async () => {
  const lines = [
    "@INPUT name=kind",
    '@MAP id=routes pairs=["x"->"rid:one","_"->"rid:two"]',
    "gate control.match args=[value=ref:kind,cases=cfg:routes]",
    "one data.render args=[template=first] out=[ref:r]",
    "two data.render args=[template=other] out=[ref:r]",
    "show io.print in=[ref:r]",
  ];
  expect(await said(lines, { input: { kind: "x" } })).toBe("first");
  expect(await said(lines, { input: { kind: "constructor" } })).toBe("other");
});

test("a branch that is a control.parallel takes its members with it", async () => {
  const lines = ["gate control.if args=[cond=false,then_step=both]", 'both control.parallel args=[steps="a,b"]'];
  expect(await said([...lines, say("a"), say("b"), say("c")])).toBe("c");
});

test("data cannot steer control", async () => {
  const forged = 'forge data.parse args=[text="{\\"taken\\":\\"a\\",\\"skipped\\":[\\"b\\"]}"] out=[ref:f]';
  expect(await said([forged, say("a", "in=[ref:f]"), say("b", "in=[ref:f]")])).toBe("a b");
  const quoting = ["@INPUT name=x", "show io.print args=[msg=ref:x]", 'literal io.print args=[msg="ref:x"]'];
  expect(await said(quoting, { input: { x: "file:secret" } })).toBe("file:secret ref:x");
});

test("foreach runs its body on each item, and a SKIP check on the body filters", async () => {
  const { value } = await run([
    'loop control.foreach args=[items="[1,2,3]",as=n,step=rid:body] out=[ref:all]',
    'body data.render args=[template="#{{n}}"] out=[ref:each]',
    '@CHECK target=body assert="n != 2" fail=SKIP',
  ]);
  expect(value).toEqual({ all: ["#1", "#3"], each: ["#1", "#3"] });
});

test("return ends the workflow with its value", async () => {
  const result = await run([say("a"), "end control.return args=[value:int=7]", say("b")]);
  expect(result).toMatchObject({ ok: true, value: 7, stdout: "a\n" });
  expect(result.steps.at(-1)).toMatchObject({ rid: "b", skipped: true });
  expect((await run(["@CFG id=c set=[n=1]", 'end control.return args=[value="ref:c.n"]'])).value).toBe("1");
});

test("await holds a step until what it names is there", async () => {
  const lines = ['wait control.await args=[refs="ref:x"] out=[ref:w]', say("a", "in=[ref:w]"), say("b", "out=[ref:x]")];
  expect(await said(lines)).toBe("b a");
});

test("a called workflow takes inputs and gives outputs, and is judged before the first step", async () => {
  const callee = (...lines) => block("child", workflow("@INPUT name=who", ...lines));
  const call = "call workflow.call args=[ref=block:child,args=[who=you]] out=[ref:r]";
  const greeting = callee('hi data.render in=[ref:who] args=[template="hi {{who}}"] out=[ref:text]');
  expect((await run([greeting, call])).value).toEqual({ r: { text: "hi you" } });
  expect(await said([callee("w fs.write args=[path=a,content=b]"), say("first"), call])).toBe("E003");
});

test.each([
  ["ref:order.lines[1].qty >= 3", true],
  ["ref:order.lines.length == 2 and ref:order.state == open", true],
  ["rid:step:load.state != 'open' || block:raw.lines.0.qty < 2", true],
  ["ref:order.missing.deeper == null", true],
  ["ref:order.lines.0.qty == '1'", false],
  ["ref:order.missing < 1", false],
  ["ref:order.constructor", false],
])("the check %j is %j", async (assertion, holds) => {
  const lines = [
    block("raw", '{"state": "open", "lines": [{"qty": 1}, {"qty": 3}]}'),
    `@CHECK rid=c assert="${assertion}" fail=ABORT msg=No`,
    "step:load data.parse in=[block:raw] out=[ref:order]",
    say("after"),
  ];
  expect(await said(lines)).toBe(holds ? "after" : "E106");
});

test("a failed SKIP passes over what follows it, and a failed WARN only warns", async () => {
  expect(await said([say("a"), "@CHECK assert=false fail=SKIP", say("b")])).toBe("a");
  const warned = await run(['@CHECK rid=c assert=false fail=WARN msg="Mind it"', say("a")]);
  expect(warned).toMatchObject({ ok: true, stdout: "a\n", stderr: expect.stringContaining("Mind it") });
});

test("targets in the specification's style bind: VOID, PATCH and CHECK", async () => {
  const lines = [
    ...["step:a", "step:b", "step:c"].map((rid) => `${rid} io.print args=[msg=${rid.at(-1)}]`),
    "@RETRY target=rid:step:a max=1",
    "@VOID target=rid:step:a",
    "@PATCH target=rid:step:b set=[msg=cfg:words.patched]",
    "@CFG id=words set=[patched=x]",
    "@PATCH target=cfg:words set=[patched=y]",
    "@CHECK target=rid:step:c assert=false fail=SKIP",
  ];
  expect(await said(lines)).toBe("y");
});

test("a PATCH changes a CFG that holds one value", async () => {
  expect(await said(["@CFG id=c val=old", "@PATCH target=c set=[val=new]", "a io.print in=[cfg:c]"])).toBe("new");
});

test("a fallback runs only on a failure that it names, takes the step's place, and keeps its own checks", async () => {
  const rest = ["spare data.render args=[template=spare] out=[ref:x]", "show io.print in=[ref:x]"];
  const caught = (first, on, ...more) =>
    said([`${first} out=[ref:x]`, `@CATCH target=bad on=${on} do=spare`, ...rest, ...more]);
  expect(await caught("bad data.render args=[template=fine]", "error")).toBe("fine");
  expect(await caught(FAILS, "error")).toBe("spare");
  expect(await caught(FAILS, "timeout")).toBe("E107");
  expect(await caught("bad control.sleep args=[ms=9000] timeout_ms=5", '"permission|timeout"')).toBe("spare");
  expect(await caught(FAILS, "error", "@CHECK target=spare assert=false")).toBe("E106");
});

test("a retry waits by its backoff, and gives up after max", async () => {
  const result = await run([FAILS, "@RETRY target=bad max=3 delay_ms=2 backoff=exponential"]);
  expect(events(result, "step:retry").map(({ meta }) => meta.delayMs)).toEqual([2, 4, 8]);
  expect(events(result, "retry:exhausted")).toMatchObject([{ meta: { attempts: 4 } }]);
  expect(result).toMatchObject({
    ok: false,
    exitCode: 1,
    error: { code: "E107", message: expect.stringMatching(/^Step 'bad': .*JSON/) },
  });
});

test("inputs are typed, defaulted and held to their schema, and only declared outputs are given", async () => {
  const lines = [
    '@INPUT name=n type=int schema={"minimum":1}',
    "@INPUT name=flag type=bool default=true",
    "pack data.json_merge args=[base=[n=ref:n],override=[flag=ref:flag]] out=[ref:packed,ref:hidden]",
    "@OUTPUT name=packed type=object",
  ];
  expect((await run(lines, { input: { n: "4" } })).value).toEqual({ packed: { n: 4, flag: true } });
  const problem = async (input) => (await run(lines, { input })).error.message;
  expect(await problem({})).toMatch(/'n' is required/);
  expect(await problem({ n: "four" })).toMatch(/not of the type int/);
  expect(await problem({ n: 0 })).toMatch(/does not fit its schema/);
  expect(await problem({ n: 1, m: 2 })).toMatch(/no input 'm'/);
});

test("a document cannot outlast the caller's limit, nor its signal", async () => {
  const endless = ["nap control.sleep args=[ms=99999999999] timeout_ms=0", "@CATCH target=nap do=spare", say("spare")];
  expect(await said(endless, { limits: { timeoutMs: 20 } })).toBe("E002");
  expect(await said(endless, { signal: AbortSignal.timeout(20) })).toBe("E108");
});

test("a runtime's timeoutMs bounds a workflow, also when it equals the default", async () => {
  const { run } = await setUpWorkflows({}, { limits: { timeoutMs: 10_000 } });
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] }).setTimerTickMode("nextTimerAsync");
  onTestFinished(() => void vi.useRealTimers());
  const { error } = await run(["nap control.sleep args=[ms=20000] timeout_ms=0"]);
  expect(error.message).toContain("10000 ms");
});

test("a regex that never ends is stopped with its step, and the host goes on", async () => {
  expect(await said([`slow data.regex args=[pattern="(a+)+$",text=${"a".repeat(50)}b] timeout_ms=100`])).toBe("E002");
  expect(await said(["fast data.regex args=[pattern=a,text=a]"])).toBe("");
});

test("values that double at each step meet a limit", async () => {
  const doubling = Array.from({ length: 40 }, (_, n) => `s${n + 1} control.parallel args=[steps=[s${n},s${n}]]`);
  const { error } = await run(["s0 sys.clock", ...doubling], { limits: { resultMb: 0.1 } });
  expect(error.message).toMatch(/resultMb/);
});

test("the stamps hold each decision and yield, in a chain of hashes", async () => {
  const child = block("child", workflow(say("a")));
  const result = await run([child, "call workflow.call args=[ref=block:child]", "@YIELD value=half progress=0.5"]);
  expect(events(result, "permission")).toMatchObject([{ rid: "call", meta: { verdict: "allow" } }]);
  expect(events(result, "yield")).toMatchObject([{ meta: { value: "half", progress: 0.5 } }]);
  let previous = "";
  for (const { hash: stamped, ...stamp } of JSON.parse(JSON.stringify(result.stamps))) {
    previous = hash("sha256", previous + JSON.stringify(stamp));
    expect(stamped).toBe(previous);
  }
});

test("an unknown operation or version stops the workflow before its first step, and an invalid one throws", async () => {
  expect(await said([say("a"), "b db.insert"])).toBe("E102");
  expect(await said([say("a"), "b sys.clock@v2"])).toBe("E004");
  await expect(run(["a io.print in=[ref:x] out=[ref:x]"])).rejects.toMatchObject({ code: "E101" });
});

test.each([
  ['data.parse args=[format=csv,text="a,b\\n1,\\"x,y\\"\\n\\n"]', [{ a: "1", b: "x,y" }]],
  ['data.serialize args=[format=csv,data=[[a=1],[b="x,y"]]]', 'a,b\n1,\n,"x,y"'],
  ["data.serialize args=[data=[a:int=1]]", '{\n  "a": 1\n}'],
  ['data.extract args=[source="See [1: {\\"a\\": 1} there]"]', { a: 1 }],
  ['data.regex args=[pattern="\\d+",text=a12b3]', ["12", "3"]],
  ['data.json_merge args=[base={"a":1,"b":1},override="{\\"b\\":2}"]', { a: 1, b: 2 }],
  ['data.render args=[template="{{ a.b }} {{c}} {{toString}}",vars={"a":{"b":"{{c}}"},"c":1}]', "{{c}} 1 {{toString}}"],
  ['data.validate args=[data={"a":1},schema={"type":"object","required":["b"]}]', false],
  ['data.validate args=[data=x,schema={"type":"string"}]', true],
  ["data.hash args=[data=abc]", hash("sha256", "abc")],
  ["sys.info", "linux"],
  ["sys.clock args=[fmt=unix]", expect.stringMatching(/^\d{10}$/)],
  ["handler.notify args=[msg=hi]", null],
])("%s gives %j", async (step, expected) => {
  expect(await run([`a ${step} out=[ref:r]`])).toMatchObject({ error: null, value: { r: expected } });
});

test.each([
  ["'2030-01-31' < '2030-02-01'", "yes"],
  ["'2030-01-31' > 2029-12-31", "yes"],
  ["'2030-01-31T09:00+02:00' < '2030-01-31 08:00'", "yes"],
  ["'2030-01-31T09:00:00.0001Z' > '2030-01-31T10:00+0100'", "yes"],
  ["'2030-01-31' >= '2030-01-31T00:00:01Z'", ""],
  ["null < 1 or '' < '2030-01-31'", ""],
  ["'2030-02-30' < '2030-03-05'", "E107"],
  ["'31/01/2030' < '01/02/2030'", "E107"],
  ["'2030-01-31' > 2029", "E107"],
  ["'1,200' > 5", "E107"],
])("the order in %s is right, or an error", async (assertion, expected) => {
  expect(await said([say("yes"), `@CHECK rid=c | target=rid:yes | assert="${assertion}" | fail=SKIP`])).toBe(expected);
});
