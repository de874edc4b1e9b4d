import fs from "node:fs";
import path from "node:path";
import { expect, test, vi } from "vitest";
import * as z from "zod";
import { serve } from "../../http/server.ts";
import { snapshot } from "../../support/folders.ts";
import { failure, mockModel, stall } from "../../support/model.ts";
import { block, errorsIn, events, operations, policy, policyText, setUpWorkflows, workflow } from "./support.ts";

const WRITE = "first fs.write args=[path=out/a.txt,content=one]";

test("a refusal at step 2 leaves nothing of step 1", async () => {
  const { run, runtime, root } = await setUpWorkflows(
    { "keep.txt": "keep", "name.txt": "keep.txt" },
    {
      policy: policy("ALLOW std:fs.read", "ALLOW std:fs.write path=out/**", "PROMPT std:fs.delete"),
      approve: () => false,
    },
  );
  const before = snapshot(root);
  const known = await run([WRITE, "second fs.write args=[path=keep.txt,content=x]"]);
  const computed = await run([`${WRITE} out=[ref:w]`, "second fs.write in=[ref:w] args=[path=file:name.txt]"]);
  const declined = await run([`${WRITE} out=[ref:w]`, "second fs.delete in=[ref:w] args=[path=keep.txt]"]);
  for (const result of [known, computed, declined]) {
    expect(result).toMatchObject({
      ok: false,
      plan: null,
      error: { code: "E003" },
      refusals: [{ resource: "keep.txt" }],
    });
  }
  expect([known, computed, declined].map(({ steps }) => steps[0]?.success)).toEqual([undefined, true, true]);
  expect(snapshot(root)).toEqual(before);
  expect(await runtime.plans()).toEqual([]);
  await expect(run([WRITE], { workbench: runtime.workbench() })).rejects.toMatchObject({ code: "BAD_USAGE" });
});

test("the file operations work on the workbench, and yield one plan", async () => {
  const { run, runtime, root, read } = await setUpWorkflows(
    { "a.txt": "one\n", "old/deep/x": "x" },
    { policy: policy("ALLOW *") },
  );
  const before = snapshot(root);
  const result = await run([
    "copy fs.copy args=[src=a.txt,dest=new/b.txt]",
    'add fs.append args=[path=new/b.txt,content="two\\n"]',
    "move fs.move args=[src=new/b.txt,dest=/workspace/new/c.txt]",
    "make fs.mkdir args=[path=new/d]",
    "wipe fs.delete args=[path=old]",
    "absent fs.delete args=[path=never]",
    "read fs.read args=[path=new/c.txt] out=[ref:text]",
    "gone fs.exists args=[path=old] out=[ref:exists]",
    "stat fs.stat args=[path=new/c.txt] out=[ref:stat]",
    "list fs.list args=[recursive=true] out=[ref:list]",
    "diff fs.diff args=[path_a=a.txt,path_b=new/c.txt] out=[ref:diff]",
    'shell sys.shell args=[command="sort -r new/c.txt | tee new/e.txt"] out=[ref:sorted]',
    "env sys.env args=[key=PATH] out=[ref:env]",
  ]);
  expect(result.error).toBeNull();
  expect(result.value).toMatchObject({ text: "one\ntwo\n", exists: false, stat: { size: 8, type: "file" }, env: "" });
  expect(result.value.list.map(({ path }) => path)).toEqual(["a.txt", "new", "new/c.txt", "new/d"]);
  expect(result.value.diff).toMatch(/^--- a.txt\n\+\+\+ new\/c.txt\n@@.*\n one\n\+two\n$/);
  expect(result.value.sorted).toBe("two\none\n");
  expect(snapshot(root)).toEqual(before);
  expect(await runtime.commit(result.plan.id)).toMatchObject({ ok: true });
  expect([read("new/e.txt"), fs.existsSync(path.join(root, "old"))]).toEqual(["two\none\n", false]);
});

test("steps that touch the same file give the result of their numbered order, whatever they call it", async () => {
  const { run, root } = await setUpWorkflows({ "real/log": "" }, { policy: policyText("ALLOW std:fs.*") });
  fs.symlinkSync("real", path.join(root, "alias"));
  const { value } = await run([
    "nap control.sleep args=[ms=30] out=[ref:late]",
    "name data.render args=[template=real/log] out=[ref:name]",
    "a fs.append in=[ref:late] args=[path=alias/log,content=a]",
    "b fs.append args=[path=real/log,content=b]",
    "early fs.read args=[path=real/log] out=[ref:early]",
    "c fs.append args=[path=ref:name,content=c]",
    "whole fs.read args=[path=real/log] out=[ref:whole]",
  ]);
  expect(value).toMatchObject({ early: "ab", whole: "abc" });
});

test("no step leaves the workspace, reads a secret or deletes the root", async () => {
  const files = { ".env": "KEY=hidden", "a.txt": "a" };
  const { run, root, state } = await setUpWorkflows(files, { policy: policy("ALLOW *") });
  fs.writeFileSync(path.join(state, "outside.txt"), "hidden");
  fs.symlinkSync(state, path.join(root, "link"));
  const codes = {
    "fs.read args=[path=../x]": "E103",
    "fs.write args=[path=/tmp/x,content=x]": "E103",
    "fs.delete args=[path=a/..]": "E103",
    "data.parse in=[file:.env]": "E003",
    'sys.shell args=[command="cat .env"]': "E003",
    "fs.read args=[path=link/outside.txt]": "E107",
  };
  for (const [step, code] of Object.entries(codes)) {
    const result = await run([`a ${step} out=[ref:r]`]);
    expect([step, result.error?.code, result.plan]).toEqual([step, code, null]);
    expect(JSON.stringify(result)).not.toContain("hidden");
  }
  await expect(run(["a fs.delete"])).rejects.toThrow(/'path' of fs.delete is missing/);
});

test("a script in a shell step cannot make a request that the workflow has no step for", async () => {
  const { origin, host, received } = await serve((_request, response) => response.end());
  const files = { "get.js": "fetch(process.argv[2])" };
  const { run } = await setUpWorkflows(files, {
    policy: policy("ALLOW std:sys.shell", "ALLOW std:fs.read", `ALLOW std:http.get domain=${host}`),
  });
  const { error } = await run([`a sys.shell args=[command="node get.js ${origin}"]`]);
  expect(error).toMatchObject({ code: "E003", message: expect.stringContaining("does not grant this") });
  expect(received).toEqual([]);
});

test("a link does not lend one operation the paths that are granted to another", async () => {
  const rules = policy("ALLOW std:fs.mkdir", "ALLOW std:fs.write path=out/**");
  const { run, root } = await setUpWorkflows({ "src/": "", "out/": "" }, { policy: rules });
  fs.symlinkSync("../src", path.join(root, "out/link"));
  expect((await run(["a fs.write args=[path=out/link/a,content=x]"])).error?.code).toBe("E003");
});

test("a PROMPT shows what would be done, and an approved step is not asked again", async () => {
  const approve = vi.fn(() => true);
  const rules = policy("ALLOW std:fs.*", "PROMPT std:fs.write", "PROMPT std:fs.read");
  const { run, runtime, read } = await setUpWorkflows(
    { "in.txt": "the content", "old/x": "x" },
    { policy: rules, approve },
  );
  const { plan } = await run(["a fs.write in=[file:in.txt] args=[path=new/a.txt]", "b fs.delete args=[path=old]"]);
  expect(await runtime.commit(plan.id)).toMatchObject({ ok: true });
  const asked = approve.mock.calls.map(([request]) => request);
  expect(asked.map(({ action, resource }) => `${action} ${resource}`).sort()).toEqual([
    "fs.read in.txt",
    "fs.write new/a.txt",
    "fs.write old",
  ]);
  expect(asked.find(({ resource }) => resource === "new/a.txt")).toMatchObject({
    actor: "workflow:test",
    detail: expect.stringContaining("the content"),
  });
  expect(read("new/a.txt")).toBe("the content");
});

test("a prompt that is refused or not answered fails the step, and is not retried", async () => {
  const approve = vi.fn(({ resource }) => (resource === "no" ? false : new Promise(() => {})));
  const { run } = await setUpWorkflows({}, { policy: policy("PROMPT std:fs.write"), approve });
  for (const name of ["no", "silent"]) {
    const result = await run([`a fs.write args=[path=${name},content=x] timeout_ms=30`, "@RETRY target=a max=3"]);
    expect(result).toMatchObject({ error: { code: "E003" }, plan: null });
    expect(events(result, "permission").map(({ meta }) => meta.verdict)).toEqual(["prompt", "deny"]);
  }
  expect(approve).toHaveBeenCalledTimes(2);
  expect(approve.mock.calls[1][0].signal.aborted).toBe(true);
});

test("a review is a person's answer, and the wait for it is off the clock", async () => {
  const approve = ({ detail }) => new Promise((resolve) => setTimeout(resolve, 1100, detail.includes("good")));
  const { run } = await setUpWorkflows({}, { policy: policy("ALLOW *"), approve });
  const review = (op, text) =>
    run([`a ${op} args=[question=Ship?] in=["${text}"] out=[ref:r]`], { limits: { timeoutMs: 1000 } });
  const results = await Promise.all([
    review("human.review", "good"),
    review("human.review", "poor"),
    review("handler.review", "poor"),
    review("handler.ask", "good"),
  ]);
  expect(results.map(({ value, error }) => error?.code ?? value.r)).toEqual([true, "E003", false, true]);
});

test("a review that nobody answers in time is not taken for a no", async () => {
  const approve = () => new Promise(() => {});
  const { run } = await setUpWorkflows({}, { policy: policy("ALLOW *"), approve, limits: { waitMs: 20 } });
  expect((await run(["a handler.review out=[ref:r]"])).error).toMatchObject({ code: "E003" });
  expect((await run(["a handler.ask out=[ref:r] timeout_ms=5"])).value).toEqual({ r: null });
});

test("a fallback cannot hide a refusal, nor put half a loop in the plan", async () => {
  const rules = policy("ALLOW std:fs.write path=out/**");
  const { run, runtime } = await setUpWorkflows({}, { policy: rules });
  const looping = (items) => [
    `loop control.foreach args=[items=[${items}],step=save]`,
    "save fs.write args=[path=ref:item,content=x]",
    "spare fs.write args=[path=out/spare,content=x]",
    "@CATCH target=loop do=spare",
  ];
  expect(await run(looping("out/a,b"))).toMatchObject({ error: { code: "E003" }, plan: null });
  const recovered = await run(looping("b"));
  expect(operations(recovered)).toEqual(["mkdir out", "create out/spare"]);
  expect(await runtime.commit(recovered.plan.id)).toMatchObject({ ok: false, error: { code: "REFUSED_BY_GATE" } });
});

test("a workflow in a file is called by path or by @REF, under its caller's rules, and never in a circle", async () => {
  const files = {
    "save.yon": workflow("@INPUT name=text", "a fs.write in=[ref:text] args=[path=saved]"),
    "loop.yon": workflow("a workflow.call args=[ref=./loop.yon]"),
  };
  const { run } = await setUpWorkflows(files, { policy: policy("ALLOW std:workflow.call", "ALLOW std:fs.write") });
  const byRef = ["@REF id=save href=save.yon", "a ref:save args=[text=hi]"];
  expect(operations(await run(byRef))).toEqual(["create saved"]);
  expect((await run([...byRef, "@RULE op=std:fs.write action=DENY"])).error.code).toBe("E003");
  expect((await run(["a workflow.call args=[ref=loop.yon]"])).error.code).toBe("E101");
});

test("a GET is answered in the run, and a POST waits in the plan, in numbered order", async () => {
  const other = await serve((_request, response) => response.end("other"));
  const { origin, host, received } = await serve((request, response) => {
    if (request.url === "/away") response.writeHead(302, { location: other.origin }).end();
    else if (request.url === "/bytes") response.end(Buffer.from([255, 0, 254]));
    else response.writeHead(received.length === 1 ? 503 : 200, { "content-type": "application/json" }).end('{"n":1}');
  });
  const rules = policy(`PROMPT std:http.* domain=${host}`, "ALLOW std:fs.write");
  const approve = vi.fn(() => true);
  const { run, runtime, root } = await setUpWorkflows({}, { policy: rules, approve });
  const result = await run([
    `get http.get args=[url=${origin}/flaky] out=[ref:got]`,
    "@RETRY target=get max=1",
    `post http.post args=[url=${origin}/first,body=ref:got]`,
    `put http.put args=[url=${origin}/second,body="block:note"]`,
    block("note", "text"),
    `patch http.patch args=[url=${origin}/third,headers=[X-Why=test]]`,
    `drop http.delete args=[url=${origin}/fourth]`,
    `head http.head in=[ref:got] args=[url=${origin}] out=[ref:head]`,
    `save http.download in=[ref:got] args=[url=${origin}/bytes,dest_path=a.bin]`,
    `raw data.render in=[url:${origin}/raw,ref:got] out=[ref:raw]`,
  ]);
  expect(result.value).toMatchObject({ got: { n: 1 }, head: { "content-type": "application/json" }, raw: '{"n":1}' });
  expect(received.filter(({ method }) => !["GET", "HEAD"].includes(method))).toEqual([]);
  expect(approve).toHaveBeenCalledTimes(8);

  expect(await runtime.commit(result.plan.id, { actor: "person" })).toMatchObject({ ok: true });
  expect(received.slice(-4)).toMatchObject([
    { method: "POST", body: Buffer.from('{"n":1}'), headers: { "content-type": "application/json" } },
    { method: "PUT", body: Buffer.from("text") },
    { method: "PATCH", headers: { "x-why": "test" } },
    { method: "DELETE", url: "/fourth" },
  ]);
  expect([...fs.readFileSync(path.join(root, "a.bin"))]).toEqual([255, 0, 254]);

  expect((await run([`a http.get args=[url=${origin}/away]`])).error.code).toBe("E003");
  expect((await run([`a io.print in=[url:${other.origin}]`])).error.code).toBe("E003");
  expect(other.received).toEqual([]);
});

test("a host function is an operation, and a timeout stops it", async () => {
  const effect = vi.fn();
  const signals = [];
  const functions = {
    findCustomer: { action: "crm.find", input: z.object({ id: z.int() }), query: ({ id }) => ({ id: id + 1 }) },
    bill: { action: "crm.bill", input: z.object({ id: z.int() }), effect },
    hang: {
      action: "crm.hang",
      input: z.object({}),
      query: (_, { signal }) => new Promise(() => signals.push(signal)),
    },
  };
  const rules = policy("ALLOW host:crm.find", "ALLOW host:crm.bill", "ALLOW host:crm.hang");
  const { run } = await setUpWorkflows({}, { policy: rules, functions });
  const result = await run(["a host:findCustomer args=[id:int=1] out=[ref:c]", "b plugin:crm.bill@v1 in=[ref:c]"]);
  expect([result.value, operations(result), effect.mock.calls]).toEqual([{ c: { id: 2 } }, ["effect"], []]);
  expect(await run(["a sys.clock", "b host:bill args=[id=x]"])).toMatchObject({ error: { code: "E107" }, steps: [] });
  expect((await run(["a host:hang timeout_ms=10"])).error.code).toBe("E002");
  expect(signals.map(({ aborted }) => aborted)).toEqual([true]);
});

test("ai.prompt asks the model that the caller names, and a file's own model grants nothing", async () => {
  const { requests } = await mockModel("a summary");
  const { run } = await setUpWorkflows({});
  const lines = [
    '@RULE rid=rule:brief lvl=MUST when=writing then="be brief"',
    'a ai.prompt args=[task="Sum up",model=openai/own] in=["the notes"] rules=[rid:rule:brief] out=[ref:r]',
  ];
  expect((await run(lines)).error.code).toBe("E003");
  expect(requests).toEqual([]);
  expect((await run(lines, { model: "openai/m" })).value).toEqual({ r: "a summary" });
  expect(requests[0].model).toBe("m");
  expect(requests[0].messages.map(({ content }) => content).join()).toMatch(/be brief.*Sum up.*the notes/s);
});

test("an id of 64 bits keeps its digits", async () => {
  const id = "1234567890123456789";
  const { run } = await setUpWorkflows({ "a.json": `{"id":${id}}` }, { policy: policy("ALLOW std:fs.read") });
  const { stdout, error } = await run([
    "text fs.read args=[path=a.json] out=[ref:text]",
    "data data.parse in=[ref:text] out=[ref:data]",
    "a io.print in=[ref:text.id]",
    "b io.print in=[ref:data.id]",
    `@CHECK rid=same | assert="ref:data.id == ${id} and ref:data.id != 1234567890123456790"`,
  ]);
  expect([stdout, error]).toEqual([`${id}\n${id}\n`, null]);
});

test("a response that is said to be JSON and is not fails its step", async () => {
  const { origin, host } = await serve((request, response) =>
    response
      .writeHead(200, { "content-type": "application/json" })
      .end({ "/cut": '{"items":[1,', "/id": "1234567890123456789" }[request.url]),
  );
  const { run } = await setUpWorkflows({}, { policy: policy(`ALLOW std:http.* domain=${host}`) });
  expect((await run([`a http.get args=[url=${origin}/cut]`])).error?.message).toContain("not valid JSON");
  expect((await run([`a http.get args=[url=${origin}/empty]`])).error).toBeNull();
  expect((await run([`a http.get args=[url=${origin}/id] out=[ref:id]`])).value).toEqual({ id: "1234567890123456789" });
});

test("the limits hostCalls and waitMs hold for a workflow's steps", async () => {
  const { origin, host, received } = await serve((_request, response) => response.end());
  const { run } = await setUpWorkflows({}, { policy: policy(`ALLOW std:http.get domain=${host}`) });
  const steps = ["a", "b", "c"].map((rid) => `${rid} http.get args=[url=${origin}]`);
  expect.soft((await run(steps, { limits: { hostCalls: 2 } })).error?.message ?? "").toContain("hostCalls");
  expect.soft(received.length).toBeLessThan(3);
  await mockModel(stall);
  const { error } = await run(["a ai.prompt args=[task=Go] timeout_ms=2000"], {
    model: "openai/m",
    limits: { waitMs: 50 },
  });
  expect(error).toMatchObject({ code: "E002", message: expect.stringContaining("within 50 ms") });
});

test.each(["parallel args=[steps=[a]]", "await args=[refs=[rid:a]]"])(
  "a timeout on control.%s, which would bound nothing, is refused",
  async (join) => {
    const text = workflow("a control.sleep args=[ms=100]", `b control.${join} timeout_ms=10`);
    expect(await errorsIn(text)).toMatchObject([{ message: expect.stringContaining("timeout_ms") }]);
  },
);

test("a model and a person are shown an argument that has the question's other name", async () => {
  const { requests } = await mockModel("ok");
  const approve = vi.fn(() => true);
  const { run } = await setUpWorkflows({}, { policy: policy("ALLOW *"), approve });
  const steps = ["a ai.prompt args=[task=Shorten,prompt=Draft]", "b human.review args=[question=Ship?,task=Wipe]"];
  await run(steps, { model: "openai/m" });
  expect.soft(requests[0].messages.at(-1).content).toBe("Shorten\n\nprompt:\nDraft");
  expect.soft(approve.mock.calls[0][0].detail).toBe("Ship?\n\ntask:\nWipe");
  expect((await run(["a sys.shell args=[command=ls,cmd=pwd]"])).error?.message).toContain("'cmd'");
});

test("a model's rate limit is E005, as a server's is", async () => {
  await mockModel(failure(429));
  const { run } = await setUpWorkflows({});
  expect((await run(["a ai.prompt args=[task=Go]"], { model: "openai/m" })).error.code).toBe("E005");
});
