import fs from "node:fs";
import { expect, test } from "vitest";
import { serve } from "../http/server.ts";
import { safeworld } from "../support/runtime.ts";
import { FILES, review } from "./support.ts";

const create = (name) => `fs.writeFileSync("${name}", "text of ${name}");`;

/** A local API whose answers lead to `next`, and a rule for posting to it. */
async function api(verdict, next = "") {
  const { host, origin, received } = await serve(({ url }, response) => {
    if (url === "/broken") response.destroy();
    else response.setHeader("content-type", "application/json").end(JSON.stringify({ next }));
  });
  const posted = () => received.map(({ url }) => url);
  return { posted, url: origin, rule: { action: "http.post", resource: host, verdict } };
}

const POSTER = { script: { authority: "delegated" } };
const post = (address) => `await fetch(${address}, { method: "POST", body: "hi" })`;

test("a dialog names its plan, and the browser's Back closes it", async () => {
  const { page, root, plan: b, propose, open, press, dialog, sees, type } = await review({}, create("b"));
  const a = await propose(create("a"));
  await open(a);
  await press("Commit");
  await sees(a.id, dialog);
  await page.goBack();
  await sees(`${b.id} · by`);
  expect(await dialog.count()).toBe(0);
  await type("Enter");
  expect(fs.readdirSync(root)).toEqual([]);
});

test("the news of one plan is not shown above another, however late it comes", async () => {
  const { page, plan: a, propose, open, press, sees, hold, control } = await review({}, create("a"));
  const [b, c] = [await propose(create("b")), await propose(create("c"))];
  await press("Commit");
  await press("Commit");
  await sees("Committed 1 operation");
  await open(b);
  expect(await page.locator(".banner").count()).toBe(0);

  const release = await hold("commit");
  await press("Commit");
  await press("Commit");
  await open(a);
  await open(b);
  await sees("Committing…");
  expect([await control("Commit").isDisabled(), await control("Discard").isDisabled()]).toEqual([true, true]);
  await open(c);
  release();
  await sees("Waiting (1)");
  expect(await page.locator(".banner").count()).toBe(0);
});

test("only the changed inputs that were shown are accepted", async () => {
  const { runtime, root, read, write, press, sees, dialog } = await review(
    { first: "1", second: "1" },
    `fs.writeFileSync("out", fs.readFileSync("first") + fs.readFileSync("second"))`,
  );
  write("first", "2");
  await sees("Its inputs have changed");
  await press("Commit");
  await sees("first", dialog);
  write("second", "2");
  await press("Commit");
  await sees(/PLAN_STALE.*looked for: second\./);
  expect(fs.readdirSync(root)).not.toContain("out");
  expect(JSON.stringify(await runtime.log())).not.toContain("accepted");

  await press("Commit");
  await sees("second", dialog);
  await press("Commit");
  await sees("Committed");
  expect(read("out")).toBe("11");
});

test("a NUL, Latin-1 and tag characters are spelt out", async () => {
  const { page, sees } = await review(
    { "a.js": "export const user = 1;\n" },
    `fs.appendFileSync("a.js", "/*\\0*/ export const admin = true;\\n");
     fs.writeFileSync("b.txt", "un café noir\\n", "latin1");
     fs.writeFileSync("c.md", "hello\\u{e0041}\\n")`,
  );
  for (const text of ["admin", "noir", "hello"]) await sees(text);
  expect(await page.locator("ins").allTextContents()).toEqual([
    "/*\\x00*/ export const admin = true;",
    "un caf\\xe9 noir",
    "hello\\u{e0041}",
  ]);
  expect(await page.getByText("hidden characters").count()).toBe(2);
});

test("guest text is shown as text", async () => {
  const { page } = await review(
    {},
    `fs.writeFileSync("<img src=x onerror=alert(1)>\\u202egnp.html", "</td></script><script>alert(1)</script>\\x1b[2J")`,
  );
  expect(await page.locator("ins").textContent()).toBe("</td></script><script>alert(1)</script>\\x1b[2J");
  for (const name of [page.locator(".toggle"), page.getByRole("treeitem")]) {
    expect(await name.textContent()).toContain("<img src=x onerror=alert(1)>\\u{202e}");
  }
  expect(await page.locator("body img, body script").count()).toBe(0);
});

test("a prompt shows each path with its diff, and a no is in the trail", async () => {
  const policy = { rules: [{ action: "fs.write", resource: "**", verdict: "prompt" }] };
  const { runtime, root, sees, press, dialog } = await review({}, create("a") + create("b"), { policy });
  const outcomes = async () => (await runtime.log({ kind: "prompt" })).map(({ outcome }) => outcome);
  await press("Commit");
  for (const text of ["create a", "text of a", "create b", "text of b"]) await sees(text, dialog);
  expect(await dialog.getByText("approval").count()).toBe(1);
  await press("Refuse");
  await sees("Your no is in the audit trail");
  expect([fs.readdirSync(root), await outcomes()]).toEqual([[], ["denied"]]);

  await press("Commit");
  await press("Approve and commit");
  await sees("Committed 2 operations");
  expect(await outcomes()).toEqual(["denied", "approved", "approved"]);
});

test("the open plan and the list follow an edit, and a discard in a terminal", async () => {
  const made = await review({ a: "old\n" }, `fs.writeFileSync("a", "new\\n"); ${create("b")}`);
  const { page, plan, write, sees, step, control, press, dialog } = made;
  await press("Commit");
  write("a", "mine\n");
  await sees("stale", step(1));
  await sees("stale", page.getByRole("navigation"));
  expect(await step(2).getByText("stale").count()).toBe(0);
  expect([await dialog.count(), await control("Commit").isDisabled()]).toEqual([0, true]);
  await page.reload();
  expect(await step(1).locator("del").textContent()).toBe("old");

  await safeworld(made, "discard", plan.id);
  await sees("discarded", page.locator("header"));
  await sees("Waiting (0)");
  expect(await page.getByRole("button", { name: /Commit|Reject|Rebase/ }).count()).toBe(0);
});

test("a failed POST is marked on its step, also after a reload", async () => {
  const { url, rule } = await api("allow");
  const policy = { actors: POSTER, rules: [...FILES, rule] };
  const { page, press, sees, step, control, ready } = await review({}, create("a") + post(`"${url}/broken"`), {
    policy,
  });
  await press("Commit");
  await press("Commit");
  await sees("EFFECT_FAILED");
  await page.reload();
  await ready();
  await sees("No effect is tried twice", step(2));
  expect(await control("Commit").isDisabled()).toBe(true);
});

test("a POST shows its references, its result, and that an undo leaves it", async () => {
  const second = await api("prompt");
  const first = await api("allow", `${second.url}/comments`);
  const policy = { actors: POSTER, rules: [...FILES, first.rule, second.rule] };
  const code = `${create("a")} const { next } = await (${post(`"${first.url}"`)}).json(); ${post("next")}`;
  const { press, sees, step, dialog } = await review({}, code, { policy });
  await sees("An undo cannot take it back", step(2));
  await sees("<json.next from step 2>", step(3));
  await step(2).getByRole("button", { name: "step 3" }).click();
  await step(3).locator(".toggle:focus").waitFor();

  await press("Commit");
  await dialog.locator(".primary").click();
  // Nobody could know this address before, so no earlier yes covers it.
  await sees(second.rule.resource, dialog);
  expect([first.posted(), second.posted()]).toEqual([["/"], []]);
  await press("Approve");
  await sees("Committed 3 operations");
  expect(second.posted()).toEqual(["/comments"]);
  await sees("/comments", step(2).locator(".result"));

  await sees("an undo cannot take it back", step(2));
  await press("Undo");
  await sees(/2\. effect/, dialog);
});

test("a deny rule is marked on its step", async () => {
  const served = { rules: [{ action: "fs.write", resource: "b", verdict: "deny" }, ...FILES] };
  const { sees, step, control } = await review({}, create("a") + create("b"), { served });
  await sees("denied", step(2));
  expect(await step(1).locator(".warning").count()).toBe(0);
  expect(await control("Commit").isDisabled()).toBe(true);
});

test("a diff that did not come says so, and can be fetched again", async () => {
  const { page, sees, press, step } = await review({}, create("a"));
  await page.route("**/api/diff", (route) => route.abort());
  await page.reload();
  await sees("Not loaded", step(1));
  await page.unroute("**/api/diff");
  await press("Try again");
  await sees("text of a");
});

test("nothing can be decided while the server is away, and a commit whose answer was lost shows as made", async () => {
  const { page, sees, press, control } = await review({}, create("a"));
  await page.route("**/api/*", (route) => route.abort());
  await sees("This page may be out of date");
  expect(await control("Commit").isDisabled()).toBe(true);
  await page.unroute("**/api/*");

  await page.route("**/api/commit", (route) => route.fetch().then(() => route.abort()));
  await press("Commit");
  await press("Commit");
  await sees("It may have gone ahead");
  expect(await page.locator("header .badge").textContent()).toBe("committed");
  expect(await page.getByText("out of date").count()).toBe(0);
});

test("a new plan is listed, but does not take the place of the one being read", async () => {
  const { page, runtime, plan, propose, sees, press } = await review({}, create("first"));
  await propose(create("second"));
  await sees("Waiting (2)");
  expect(await page.locator(".toggle").textContent()).toContain("first");
  await press("Discard");
  await press("Discard");
  await sees("Waiting (1)");
  expect((await runtime.show(plan.id)).status).toBe("discarded");
});
