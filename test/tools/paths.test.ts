import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { folder } from "../support/folders.ts";
import { setUpTools } from "./support.ts";

/** Each tool that takes a path, with one to `folder` or to the file a.txt in it. */
const callsOn = (folder) => [
  ["read", { path: `${folder}/a.txt` }],
  ["ls", { path: folder }],
  ["find", { pattern: "*", path: folder }],
  ["grep", { pattern: "old", path: folder }],
  ["edit", { path: `${folder}/a.txt`, oldText: "old", newText: "new" }],
  ["write", { path: `${folder}/a.txt`, content: "newer" }],
];

test.each([
  ["Shot 1.00\u202fPM", "Shot 1.00 PM", "1.00\\u202fPM"],
  ["my\u00a0notes", "my notes", "my\\u00a0notes"],
  ["cafe\u0301", "café", "cafe\\u0301"],
  ["café", "cafe\u0301", "caf\\u00e9"],
  ["Ann’s\u200b", "Ann's", "Ann\\u2019s\\u200b"],
])("%j, typed as %j, is offered by every tool, and gets no twin", async (real, typed, escaped) => {
  const { call, text, operations } = await setUpTools({ [`${real}/a.txt`]: "old", [`${real}.md`]: "" });
  for (const [tool, input] of [...callsOn(typed), ["write", { path: `${typed}.md`, content: "" }]]) {
    const result = await call(tool, input);
    expect(result.ok, tool).toBe(false);
    expect(result.text, tool).toContain(real);
    expect(result.text, tool).toContain(escaped);
  }
  expect(await text("find", { pattern: `${typed}.*` })).toBe(`${real}.md`);
  expect(operations()).toEqual([]);
});

test("a name in another case is offered, and a write of it is made but flagged", async () => {
  const { call, text } = await setUpTools({ "README.md": "" });
  expect(await text("read", { path: "readme.md" })).toContain('Did you mean "README.md"?');
  const flagged = { ok: true, text: expect.stringContaining('not the same as "README.md"') };
  expect(await call("write", { path: "readme.md", content: "" })).toMatchObject(flagged);
});

test("no name is offered that the policy hides", async () => {
  const policy = { rules: [{ action: "fs.*", resource: "café.txt", verdict: "allow" }] };
  const { call } = await setUpTools({ "CAFÉ.md": "", "cafe.txt": "" }, { policy });
  expect(await call("write", { path: "café.txt", content: "" })).toEqual({
    ok: true,
    text: "Wrote café.txt.",
    refusals: [],
  });
});

test("the look for a twin makes no plan stale, and no parallel write fail", async () => {
  const { root, call, runtime, plan, operations } = await setUpTools({ "src/a.txt": "" });
  const written = await Promise.all(
    Array.from({ length: 24 }, (_, n) => call("write", { path: `src/${n}`, content: "" })),
  );
  expect(written.filter(({ ok }) => !ok)).toEqual([]);
  expect(operations()).toHaveLength(24);
  fs.writeFileSync(path.join(root, "src/b.txt"), "");
  expect((await runtime.commit(plan().id)).ok).toBe(true);
});

test("the project's real path works in every file tool, and a script is told where the project is", async () => {
  const { root, call, text, operations } = await setUpTools({ "src/a.txt": "old" });
  expect(await text("find", { pattern: `${root}/src/*` })).toBe("src/a.txt");
  expect(await text("grep", { pattern: "old", glob: `${root}/**` })).toBe("src/a.txt:1: old");
  for (const [tool, input] of callsOn(`${root}/src`)) expect((await call(tool, input)).ok, tool).toBe(true);
  expect(operations()).toEqual(["overwrite src/a.txt"]);
  expect(await text("bash", { command: `cat ${root}/src/a.txt` })).toContain("The project is at /workspace");
  expect(await text("run_code", { code: `require("fs").statSync("${root}")` })).toContain("is at /workspace");
});

test.each([
  ["out", "out is a link that leads outside the workspace"],
  ["chain", "chain is a link that leads outside the workspace"],
  ["broken", "broken is a broken link, to gone"],
  ["/srv/project", "is outside the workspace"],
  ["../project", "is outside the workspace"],
  ["../../etc", "is outside the workspace"],
  ["~", "is outside the workspace"],
  ["C:/project", "is outside the workspace"],
])("every tool says why %s leads nowhere", async (place, cause) => {
  const { root, call, text, operations } = await setUpTools();
  for (const [link, target] of Object.entries({ out: folder({ "a.txt": "old" }), chain: "out", broken: "gone" })) {
    fs.symlinkSync(target, path.join(root, link));
  }
  for (const [tool, input] of callsOn(place)) {
    expect(await call(tool, input), tool).toMatchObject({ ok: false, text: expect.stringContaining(cause) });
  }
  expect(await text("find", { pattern: `${place}/**` })).toContain(cause);
  expect(operations()).toEqual([]);
});
