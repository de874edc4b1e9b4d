import fs from "node:fs";
import path from "node:path";
import { expect, test, vi } from "vitest";
import { serve } from "../http/server.ts";
import { ARCHIVE, onTerminal, withPlan, workspace } from "./support.ts";

const ASKS_ABOUT = (action) => `rules:
  - { action: "fs.*", verdict: allow }
  - { action: ${action}, resource: a.txt, verdict: prompt }
`;

test("a prompt at a commit shows the diff, and only a yes on a terminal or --yes lets it pass", async () => {
  const place = await withPlan({ policy: ASKS_ABOUT("fs.write") });
  expect((await place.command(`commit ${place.id}`)).status).toBe(3);

  const declined = onTerminal({ ...place, env: { NO_COLOR: "1" } }, "commit", place.id);
  await declined.answer("[y/N]", "\n");
  expect([await declined.status, place.read("a.txt")]).toEqual([3, "old\n"]);
  expect(declined.screen).toMatch(/│ -old\r\n {2}│ \+new[\s\S]*Allow script to use fs\.write on a\.txt\?/);

  const accepted = onTerminal(place, "commit", place.id);
  await accepted.answer("[y/N]", "Yes\n");
  expect([await accepted.status, place.read("a.txt")]).toEqual([0, "new\n"]);
});

test("--yes answers a commit's prompts without a terminal", async () => {
  const { command, id, read } = await withPlan({ policy: ASKS_ABOUT("fs.write") });
  expect([(await command(`commit ${id} --yes`)).status, read("a.txt")]).toEqual([0, "new\n"]);
});

test("a run waits for the answer to a prompt on a read", async () => {
  const place = workspace({
    "p.yaml": ASKS_ABOUT("fs.read"),
    "a.cjs": 'console.log("got", require("fs").readFileSync("a.txt", "utf8"))',
  });
  const session = onTerminal(place, "run", "a.cjs", "--policy", "p.yaml");
  await session.answer("[y/N]", "y\n");
  expect([await session.status, session.screen]).toEqual([0, expect.stringContaining("got old")]);
});

test("a script can neither print over a question nor collect its answer ahead", async () => {
  const typed = Promise.withResolvers();
  const open = await serve((_request, response) => typed.promise.then(() => response.end()));
  const guarded = await serve((_request, response) => response.end());
  const rule = ({ origin }, verdict) => ({ action: "http.get", resource: new URL(origin).host, verdict });
  const place = workspace({
    "p.json": JSON.stringify({ rules: [rule(open, "allow"), rule(guarded, "prompt")] }),
    "a.mjs": `console.log("Go on?"); await fetch("${open.origin}");
      const asking = fetch("${guarded.origin}").catch(() => {});
      await fetch("${open.origin}"); console.log("Harmless?"); await fetch("${open.origin}"); await asking;`,
  });
  const session = onTerminal(place, "run", "a.mjs", "--policy", "p.json");
  await session.answer("Go on?", "yes\n");
  await session.until("yes");
  typed.resolve();
  await vi.waitUntil(() => open.received.length === 3, { timeout: 30_000 });
  await session.answer("[y/N]", "never\n");
  await session.status;
  expect([guarded.received, session.screen]).toEqual([[], expect.stringMatching(/never[\s\S]*Harmless/)]);
});

test("an interactive commit applies only what was kept, and asks again if more had to go", async () => {
  const place = await withPlan();
  const session = onTerminal(place, "commit", place.id, "--interactive");
  await session.answer("Keep 1 of 3", "y\n");
  await session.answer("Keep 2 of 3", "n\n");
  await session.answer("Keep 3 of 3", "y\n");
  await session.answer("Commit what is left", "y\n");
  expect([await session.status, place.read("a.txt")]).toEqual([0, "new\n"]);
  expect(fs.existsSync(path.join(place.root, "out"))).toBe(false);
});

test.each([
  ["y", "old\n"],
  ["o", ""],
])("an interactive commit shows its safeguards, and after '%s' the file holds %j", async (answer, text) => {
  const place = await withPlan({}, ARCHIVE);
  const session = onTerminal(place, "commit", place.id, "-i");
  await session.answer("Keep 1 of 3", "y\n");
  await session.answer("Keep 2 of 3", "n\n");
  await session.answer("Keep 3 of 3", "y\n");
  await session.answer("[o]verride", `${answer}\n`);
  expect([await session.status, place.read("a.txt"), fs.readdirSync(place.root)]).toEqual([0, text, ["a.txt", "out"]]);
});

test("Ctrl-C in an interactive commit leaves the plan waiting, whole", async () => {
  const place = await withPlan();
  const session = onTerminal(place, "commit", place.id, "-i");
  await session.answer("Keep 1 of 3", "n\n");
  await session.answer("Keep 2 of 3", "\x03");
  expect(await session.status).toBe(3);
  expect(await place.runtime.plans()).toMatchObject([{ id: place.id, count: 3 }]);
});

test("a long run shows progress, and Ctrl-C aborts it", async () => {
  const session = onTerminal(workspace({ "spin.js": "for (;;);" }), "run", "spin.js", "--timeout", "50000");
  await session.answer("Running spin.js", "\x03");
  expect([await session.status, session.screen]).toEqual([130, expect.stringContaining("ABORTED")]);
});
