import { expect, test } from "vitest";
import * as z from "zod";
import { setUpTools } from "./support.ts";

test("bash works on the workbench, with pipes, globs, loops and redirection", async () => {
  const { text, operations } = await setUpTools({ "a.txt": "b\né\nb\n", "old/x.json": '{"n":[1,2]}', "empty/": "" });
  for (const [command, output] of [
    ["pwd; sort a.txt | uniq -c | awk '{print $2 $1}'", "/workspace\nb2\né1"],
    ["for f in */*.json; do jq -c .n $f; done; ls nope 2>/dev/null || echo none", "[1,2]\nnone"],
    ["cat > b.txt <<'END'\n  indented é\nEND\nsed -i s/é/è/ b.txt; echo more >> b.txt", "(no output)"],
    ["t=$(mktemp); echo scratch > $t; cat $t b.txt; cp b.txt $t", "scratch\n  indented è\nmore"],
    ["mv old new && rmdir empty && find . -name '*.json'", "./new/x.json"],
  ]) {
    expect(await text("bash", { command }), command).toBe(output);
  }
  expect(operations()).toEqual(expect.arrayContaining(["create b.txt", "rmdir empty", "move new/x.json"]));
  expect(operations().join()).not.toContain("tmp");
});

test("bash has no network and no real process", async () => {
  const { call } = await setUpTools();
  for (const command of ["curl --version", "hg --version", "make --version", "/usr/bin/ruby --version"]) {
    expect(await call("bash", { command }), command).toMatchObject({ ok: false, text: expect.stringContaining("127") });
  }
});

test("bash keeps a call's changes whatever its exit status", async () => {
  const { call, text } = await setUpTools({ f: "old\n" });
  const failed = await call("bash", { command: "sed -i s/old/new/ f && grep old f" });
  expect(failed).toMatchObject({ ok: false, text: "(no output)\n[Exit status 1]" });
  expect(await text("bash", { command: "echo more >> f && npm install" })).toMatch(
    /npm install is not supported.*status 127/s,
  );
  expect(await text("bash", { command: "cat f" })).toBe("new\nmore");
});

test("a missing program is named even behind a redirection", async () => {
  const { text } = await setUpTools();
  expect(await text("bash", { command: "hg log 2>/dev/null | wc -l" })).toMatch(/^0\n.*hg is not supported/s);
  expect(await text("bash", { command: "nope &>/dev/null; true" })).toBe("bash: nope: command not found");
});

test("a script that fails, or a shell that meets a limit or refuses, keeps no change and says so", async () => {
  const { call, plan } = await setUpTools();
  for (const [tool, input, cause] of [
    ["bash", { command: "echo x > a.txt; echo said; ls --nope 2>/dev/null" }, /^said\n\n.*--nope is not supported/],
    ["bash", { command: "echo x > a.txt; prettier a.txt 2>/dev/null > b.txt" }, /prettier is not supported/],
    ["bash", { command: "echo x > a.txt; x=$(prettier a.txt); echo $x > a.txt" }, /prettier is not supported/],
    ["bash", { command: "echo x > a.txt; sleep 60", timeout: 0.1 }, /TIMEOUT/],
    ["run_code", { code: "require('fs').writeFileSync('a.txt', 'x'); throw new Error('oops')" }, /GUEST_ERROR.*oops/],
  ]) {
    const { ok, text } = await call(tool, input);
    expect(ok).toBe(false);
    expect(text).toMatch(cause);
    expect(text).toContain("None of this call's changes were kept");
  }
  expect(plan()).toBeNull();
});

test("run_code gives what a script prints and returns, and only the end of a flood", async () => {
  const { text } = await setUpTools();
  expect(await text("run_code", { code: "const n: number = 2; console.log('hi'); export default { n }" })).toBe(
    'hi\n{"n":2}',
  );
  const flood = await text("run_code", { code: "for (let i = 1; i <= 5000; i++) console.log(i)" });
  expect(flood).toMatch(/^\[Only the end is shown.*\]\n3001\n[\s\S]*\n5000$/);
  expect(Buffer.byteLength(await text("run_code", { code: "console.log('€'.repeat(1e6))" }))).toBeLessThan(51_400);
});

const HOST = {
  policy: {
    actions: { "crm.find": { risk: 1 }, "crm.note": { risk: 1, reversibility: "reversible" }, "crm.wipe": { risk: 1 } },
    rules: ["crm.find", "crm.note", "fs.read", "fs.write"].map((action) => ({ action, verdict: "allow" })),
  },
  functions: {
    find: {
      action: "crm.find",
      description: "Finds a customer.",
      input: z.object({ id: z.int().describe("From 1"), with: z.array(z.enum(["tags", "notes"])).nullish() }),
      query: ({ id }) => ({ id, name: "Ada" }),
    },
    note: { action: "crm.note", input: z.record(z.string(), z.string()), effect: () => {} },
    wipe: { action: "crm.wipe", input: z.object({}), query: () => {} },
  },
};

test("run_code declares the host functions that its actor may call, and no others", async () => {
  const { tools, text, plan } = await setUpTools({}, HOST);
  const { description } = tools.find(({ name }) => name === "run_code");
  expect(description).toContain(
    '/** Finds a customer. */ export function find(input: { /** From 1 */ id: number; with?: Array<"tags" | "notes"> | null }): Promise<unknown>;',
  );
  expect(description).toContain("note(input: { [key: string]: string }): Promise<{ planned: true; key: string }>");
  expect(description).not.toContain("wipe");
  const code = `import { find, note } from "safeworld:host"; await note({}); export default (await find({ id: 1 })).name`;
  expect(await text("run_code", { code })).toBe("Ada");
  expect(plan().operations).toMatchObject([{ kind: "effect" }]);
});

test("read-only tools can neither write nor propose an effect", async () => {
  const { tools, call, plan } = await setUpTools({ "a.txt": "a" }, HOST, { readOnly: true });
  expect(tools.map(({ name }) => name)).toEqual(["read", "grep", "find", "ls", "bash", "run_code", "show_plan"]);
  for (const [tool, input] of [
    ["bash", { command: "rm a.txt; true" }],
    ["run_code", { code: "try { require('fs').rmSync('a.txt') } catch {}" }],
    ["run_code", { code: `import { note } from "safeworld:host"; await note({})` }],
  ]) {
    expect((await call(tool, input)).text).toContain("Refused");
  }
  expect(plan()).toBeNull();
});
