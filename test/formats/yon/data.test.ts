import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { policy, setUpWorkflows, sharedRun } from "./support.ts";

const run = await sharedRun();

test.each([
  ['data.serialize args=[format=csv,data=[10,20,"abc"]]', "Row 1"],
  ["data.serialize args=[format=csv,data=[[a=1],[x,y]]]", "Row 2"],
  ['data.parse args=[format=csv,text="a,b,a\\n1,2,3"]', "the column 'a' twice"],
  ['data.parse args=[format=csv,text="a,b\\n1,2\\n3"]', "Row 2"],
  ['data.parse args=[format=csv,text="Title,,\\na,b,c\\n1,2,3"]', "rows above the header"],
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

async function parseCsv(text) {
  const { run } = await setUpWorkflows({ "a.csv": text }, { policy: policy("ALLOW std:fs.*") });
  return run(["a fs.read args=[path=a.csv] out=[ref:t]", "b data.parse args=[format=csv,text=ref:t] out=[ref:r]"]);
}

test.each([
  ["a,b\n1,2\r\n3,4\r\n", '[{"a":"1","b":"2"},{"a":"3","b":"4"}]'],
  ["a\r\nx\ny\rz", '[{"a":"x"},{"a":"y"},{"a":"z"}]'],
  ['a,b\r\n5" disk,"x\r\n""y""\r"\n1,2\r\n', '[{"a":"5\\" disk","b":"x\\r\\n\\"y\\"\\r"},{"a":"1","b":"2"}]'],
  ['id,"a|b|c"\n1,x|y|z', '[{"id":"1","a|b|c":"x|y|z"}]'],
  ["name;price, EUR\nx;1\ny;1,5", '[{"name":"x","price, EUR":"1"},{"name":"y","price, EUR":"1,5"}]'],
  ["tags\na;b;c\nd;e;f", '[{"tags":"a;b;c"},{"tags":"d;e;f"}]'],
  ["\r\n,,\na,b,,\n1,2,,\n,,,\n", '[{"a":"1","b":"2"}]'],
  ["sep=;\r\na,b;c\r\n1,5;2", '[{"a,b":"1,5","c":"2"}]'],
  [",__proto__\n0,x", '[{"":"0","__proto__":"x"}]'],
  ["a , b\n1, 2", '[{"a":"1","b":" 2"}]'],
  ["", "[]"],
])("the CSV %j is %s", async (text, json) => {
  const { error, value } = await parseCsv(text);
  expect([error, JSON.stringify(value.r)]).toEqual([null, json]);
});

test("a CSV that two delimiters fit is refused, with the way to settle it", async () => {
  expect((await parseCsv("id,a|b|c\n1,x|y|z")).error?.message).toMatch(/"," or at "\|".*double quotes/);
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

test("a shell step fails if what it prints is not text", async () => {
  const files = { latin: Buffer.from("é", "latin1"), marked: "\ufffd" };
  const { run } = await setUpWorkflows(files, { policy: policy("ALLOW std:fs.*", "ALLOW std:sys.shell") });
  const cat = (name) => run([`a sys.shell args=[command="cat ${name}"] out=[ref:r]`]);
  expect((await cat("latin")).error?.message).toContain("not UTF-8");
  expect((await cat("marked")).value).toEqual({ r: "\ufffd" });
});

const ID = "1234567890123456789";
const RECORD = `{"id":${ID},"text":"${ID}"}`;
const compact = (text) => text.replace(/\s/g, "");

test.each([
  ["data.serialize in=[ref:data]", RECORD],
  ["data.extract in=[ref:prose]", RECORD],
  ["data.json_merge in=[ref:json] args=[override=[text=a]]", `{"id":${ID},"text":"a"}`],
  ["data.serialize args=[data=[moved=[ref:data.id,ref:json.text]]]", `{"moved":[${ID},"${ID}"]}`],
  ['data.render in=[ref:data] args=[template="{{id}},{{data}}"]', `${ID},${RECORD}`],
  ["data.serialize args=[format=csv,data=[[a=ref:data.id,b=[ref:data.id]]]]", `a,b${ID},[${ID}]`],
  ['data.validate in=[ref:data] args=[schema={"properties":{"id":{"type":"integer"}}}]', "true"],
  ["data.serialize args=[data=[a=ref:data.id.rawJSON]]", '{"a":null}'],
  ['data.regex in=[ref:data.id] args=[pattern="9$"]', '["9"]'],
])("an integer of 64 bits stays a number through %s", async (step, expected) => {
  const { stdout, error } = await run(
    [
      "@INPUT name=json",
      "@INPUT name=prose",
      "parse data.parse in=[ref:json] out=[ref:data]",
      `a ${step} out=[ref:r]`,
      "b io.print in=[ref:r]",
    ],
    { input: { json: RECORD, prose: `Here: ${RECORD}.` } },
  );
  expect([compact(stdout), error]).toEqual([expected, null]);
});

test("an integer of 64 bits is compared by all of its digits, and reaches the caller as text", async () => {
  const { value, error } = await run([
    `a data.parse args=[text="[${ID}]"] out=[ref:ids]`,
    `@CHECK rid=order | assert="ref:ids.0 < 1234567890123456790 and ref:ids.0 > 1 and ref:ids.0 == '${ID}'"`,
  ]);
  expect([value, error]).toEqual([{ ids: [ID] }, null]);
});

test.each([
  ["[]", 0],
  ["[10, 20]", 2],
  ['{"length": 5, "width": 3}', 5],
  ["plain", 5],
  ["1234", 4],
])("the length of the text %j is %j", async (text, length) => {
  const { value } = await run(["@INPUT name=text", "a control.return in=[ref:text.length]"], { input: { text } });
  expect(value).toBe(length);
});
