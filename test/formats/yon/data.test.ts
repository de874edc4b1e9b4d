import { expect, test } from "vitest";
import { sharedRun } from "./support.ts";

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
