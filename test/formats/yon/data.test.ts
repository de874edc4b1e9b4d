import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { policy, setUpWorkflows, sharedRun } from "./support.ts";

const run = sharedRun();

test.each([
  ['data.serialize args=[format=csv,data=[10,20,"abc"]]', "Row 1"],
  ["data.serialize args=[format=csv,data=[[a=1],[x,y]]]", "Row 2"],
  ['data.parse args=[format=csv,text="a,b,a\\n1,2,3"]', "the column 'a' twice"],
  ['data.parse args=[format=csv,text="a,b\\n1,2\\n3"]', "Row 2"],
  ['data.render args=[template="{{nmae}}",vars=[name=Ann]]', "{{nmae}}"],
  ['data.render args=[template="{{toString}}"]', "{{toString}}"],
])("%s fails, and names %s", async (step, cause) => {
  expect((await run([`a ${step}`])).error).toEqual({ code: "E107", message: expect.stringContaining(cause) });
});

test.each([
  ["data.serialize args=[format=csv,data=[[constructor=a],[b=1]]]", "constructor,b\na,\n,1"],
  ["data.serialize args=[format=csv,data=[[a,b],[c]]]", "a,b\nc,"],
  ['data.parse args=[format=csv,text="a;b\\n1;2\\n"]', [{ a: "1", b: "2" }]],
])("%s gives %j", async (step, expected) => {
  expect(await run([`a ${step} out=[ref:r]`])).toMatchObject({ error: null, value: { r: expected } });
});

test("an append keeps the file's encoding, or fails", async () => {
  const utf16 = (text) => Buffer.from(`\ufeff${text}`, "utf16le");
  const files = { le: utf16("a\n"), be: utf16("a\n").swap16(), latin: Buffer.from("é\n", "latin1"), plain: "é\n" };
  const { run, runtime, root } = await setUpWorkflows(files, { policy: policy("ALLOW std:fs.*") });
  const append = (name, content) => `${name} fs.append args=[path=${name},content=${content}]`;
  expect.soft((await run([append("latin", "ü")])).error?.message ?? "").toContain("not UTF-8");
  const { plan } = await run([...["le", "be", "plain", "new"].map((name) => append(name, "ü")), append("latin", "u")]);
  await runtime.commit(plan.id, { person: true });
  expect(["le", "be", "plain", "new", "latin"].map((name) => fs.readFileSync(path.join(root, name)))).toEqual([
    utf16("a\nü"),
    utf16("a\nü").swap16(),
    Buffer.from("é\nü"),
    Buffer.from("ü"),
    Buffer.from("é\nu", "latin1"),
  ]);
});
