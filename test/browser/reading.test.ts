import { expect, test } from "vitest";
import { review } from "./support.ts";

test("a diff has colour and marked words, side by side or, in a narrow window, unified", async () => {
  const { page, type } = await review(
    { "a.ts": "// Sums.\nconst total = price * count + 1;\n" },
    `fs.writeFileSync("a.ts", "// Sums.\\nconst total = cost * count + 2;\\n")`,
  );
  await page.locator("ins").waitFor();
  expect(await page.locator(".word").allTextContents()).toEqual(["price", "1", "cost", "2"]);
  expect(await page.locator("ins .hljs-keyword").textContent()).toBe("const");
  const layout = async () => {
    const [old, now] = [await page.locator("del").boundingBox(), await page.locator("ins").boundingBox()];
    return [old.y === now.y ? "beside" : "below", await page.locator(".kept:visible").count()];
  };
  expect(await layout()).toEqual(["beside", 2]);
  await type("v");
  expect(await layout()).toEqual(["below", 1]);
  await type("v");
  await page.setViewportSize({ width: 400, height: 800 });
  expect(await layout()).toEqual(["below", 1]);
  expect(await page.evaluate("document.documentElement.scrollWidth")).toBeLessThanOrEqual(400);
});

test("a line of 3 MB is folded around its change", async () => {
  const half = "var a=1;".repeat(190_000);
  const { page } = await review(
    { "a.js": `${half}good();${half}` },
    `fs.writeFileSync("a.js", fs.readFileSync("a.js", "utf8").replace("good", "evil"))`,
  );
  expect(await page.locator("ins .word").textContent()).toBe("evil");
  expect((await page.locator("ins").textContent()).length).toBeLessThan(1000);
  await page.locator("ins .fold").first().press("Enter");
  expect(await page.locator("ins").textContent()).toContain(half.slice(0, 20_000));
});

test("a picture is shown before and after, and any binary file as text", async () => {
  const gif = (width) =>
    Buffer.from(`474946383961${width}000100800000000000ffffff2c00000000010001000002024401003b`, "hex");
  const { page, sees, press } = await review(
    { "a.gif": gif("01") },
    `fs.writeFileSync("a.gif", "${gif("02").toString("hex")}", "hex");
     fs.writeFileSync("b.svg", '<svg xmlns="http://www.w3.org/2000/svg" width="3" height="3"><script>fetch("/x")</script></svg>')`,
  );
  for (const caption of ["Before: 1 × 1", "After: 2 × 1", "After: 3 × 3"]) await sees(caption);
  await press("Show as text");
  expect(await page.locator("del").textContent()).toMatch(/^GIF89a\\x01/);
});

test("a plan of 10,000 steps makes a small page, on which any step can be scrolled to or found", async () => {
  const { page, sees, type } = await review(
    {},
    `for (let n = 10000; n < 20000; n++) fs.writeFileSync("file-" + n + ".txt", "line " + n)`,
  );
  await sees("line 10000");
  expect(await page.locator("*").count()).toBeLessThan(2000);
  await type("End");
  await sees("line 19999");
  await page.getByLabel("Filter steps").fill("file-15876.");
  await sees("line 15876");
  expect(await page.getByRole("treeitem").allTextContents()).toEqual(["file-15876.txt"]);
});

test("the end of a long file is reached by scrolling", async () => {
  const { page, sees, type } = await review(
    {},
    `fs.writeFileSync("a.js", Array.from({ length: 50000 }, (_, n) => "f(" + n + ");\\n").join(""))`,
  );
  await sees("f(0);");
  await type("End");
  await sees("f(49999);");
  expect(await page.locator("ins").count()).toBeLessThan(10_000);
});
