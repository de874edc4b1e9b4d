import fs from "node:fs";
import path from "node:path";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { inMemory } from "../workspace/support.ts";
import { real, repository, setUpGit } from "./support.ts";

const FIXTURE = `bash ${path.join(import.meta.dirname, "fixture.sh")}`;
const START = "git init -qb main; seq 9 >a; echo b >b; git add .; git commit -qm one";

test("git prints what real git does", async () => {
  const { agree } = await setUpGit(repository(FIXTURE));
  await agree(
    ...fs
      .readFileSync(path.join(import.meta.dirname, "commands.txt"), "utf8")
      .trim()
      .split("\n"),
  );
}, 60_000);

test.each([
  ["with no commit", "git init -qb main; touch a b; git add a"],
  [
    "with an index of version 4",
    `${START}; mkdir d; touch d/long-1 d/long-2; git add d; git update-index --index-version 4`,
  ],
  [
    "with deltas that name their base",
    `${START}; seq 999 >a; git commit -qam two; seq 998 >a; git commit -qam three; git -c repack.useDeltaBaseOffset=false repack -adq`,
  ],
  [
    "that is shallow",
    `mkdir o; (cd o; ${START}; echo c >>a; git commit -qam two); git clone -q --depth 1 "file://$PWD/o" c; rm -rf o; mv c/.git c/* .; rmdir c`,
  ],
  [
    "with autocrlf",
    `${START}; git config core.autocrlf true; git config core.safecrlf false; sed -i 's/$/\\r/' a; echo 10 >>a`,
  ],
  ["with a file in a folder's place", `${START}; rm a; mkdir a; touch a/x; chmod +x b; git init -q inner`],
  ["on a detached head", `${START}; git tag v1; git checkout -q v1; git commit -q --allow-empty -m two`],
])("git reads a repository %s", async (_name, script) => {
  const { agree } = await setUpGit(repository(script));
  await agree(
    "git status; git status -sb; git diff; git diff --cached; git log --stat --decorate; git branch -a; git ls-files -s",
  );
});

test("git diff --raw prints a new file's id only if it has looked for a rename", async () => {
  const { agree } = await setUpGit(repository(`${START}; touch e; echo f >f; seq 10 >g; git add -N e f g; rm a`));
  await agree("git diff --raw; git diff --raw HEAD; git diff --raw --no-renames; git diff --raw e f");
});

test("a diff takes a file from the index if git is told not to look at it", async () => {
  const hide = "git update-index --assume-unchanged a; echo x >>a; git update-index --skip-worktree b; rm b";
  const { agree } = await setUpGit(repository(`${START}; echo 2 | tee -a a b; git commit -qam two; ${hide}`));
  await agree("git diff HEAD~; git diff --raw HEAD~; git diff HEAD");
});

test("a search takes or skips a file that git is told not to look at, and blame does not", async () => {
  const hide = "git update-index --assume-unchanged a c; git update-index --skip-worktree b; echo 9 | tee a >b; rm c";
  const binary = "echo 'd -diff' >.gitattributes";
  const { agree } = await setUpGit(repository(`${START}; echo 9 | tee c >d; git add .; ${hide}; ${binary}`));
  await agree("git grep -n '[9b]'; git grep -I 9; git blame -s a");
});

test("a file that is written outside a sparse checkout counts as changed", async () => {
  const sparse = "git sparse-checkout set --no-cone /c; echo 10 >a";
  const { agree } = await setUpGit(repository(`${START}; ${sparse}`));
  await agree("git status -s; git diff --stat; git grep '[0b]'");
});

test("two gits in one call each keep to their own repository", async () => {
  const inner = "git init -q in; cd in; touch x y; git add .; git commit -qm inner";
  const { agree } = await setUpGit(repository(`${START}; echo 10 >>a; git commit -qam two; ${inner}`));
  await agree("paste <(git log -p) <(git -C in log -p)", "paste <(git grep -c .) <(git -C in ls-files)");
});

test("a repository whose files are elsewhere is refused", async () => {
  for (const setting of ["core.worktree ../w", "core.bare true"]) {
    const { ours } = await setUpGit(repository(`${START}; mkdir w; git config ${setting}`));
    expect(await ours("git status")).toContain("is not supported in this shell.");
  }
});

test("a conflict shows in the short status, and what cannot be right is refused", async () => {
  const conflict =
    "git checkout -qb x; echo x >b; git commit -qam x; git checkout -q main; echo y >b; git commit -qam y";
  const { agree, ours } = await setUpGit(repository(`${START}; ${conflict}; git merge x || true`));
  await agree("git status -sb; git ls-files -u; git diff HEAD");
  for (const command of ["status", "diff", "log --graph --all", "show HEAD@{1}", "log -L1,2:a", "stash"]) {
    expect(await ours(`git ${command}`)).toContain("is not supported in this shell.");
  }
});

test("diffs of repetitive text have git's own hunks", async () => {
  const line = fc.constantFrom("", "}", "  }", "  x();", "    y();", "if (a) {", "  if (b) {", "\tz", "f() {", "// c");
  const edits = fc.array(fc.tuple(fc.nat(60), fc.nat(4), fc.array(line, { maxLength: 6 })), {
    minLength: 1,
    maxLength: 5,
  });
  const cases = await Array.fromAsync(
    await fc.sample(fc.tuple(fc.array(line, { minLength: 10, maxLength: 60 }), edits), { seed: 1, numRuns: 150 }),
  );
  const root = repository(
    "git init -q; git add .",
    Object.fromEntries(cases.map(([lines], n) => [`d${n % 5}/${n}`, `${lines.join("\n")}\n`])),
  );
  for (const [n, [lines, changes]] of cases.entries()) {
    for (const [at, count, added] of changes) lines.splice(at % (lines.length + 1), count, ...added);
    fs.writeFileSync(path.join(root, `d${n % 5}/${n}`), `${lines.join("\n")}\n`);
  }
  const { agree } = await setUpGit(root);
  await agree(...[0, 1, 2, 3, 4].map((n) => `git diff d${n}`));
});

test("git sees the workbench, and makes no file an input of the plan", async () => {
  const root = repository(`${START}; echo c >c; echo d >d; git add .; git commit -qm two`);
  const { ours, plan, runtime } = await setUpGit(root);
  const [edit, look] = ["echo 10 >>a; mv b e; chmod +x c", "git status; git diff HEAD; git log --stat"];
  await ours(edit);
  const seen = await ours(look);
  fs.writeFileSync(path.join(root, "d"), "changed meanwhile\n");
  fs.writeFileSync(path.join(root, "new"), "");
  await runtime.commit(plan().id, { person: true });
  expect(real(root, `git checkout -q d; rm new; ${look}`)).toBe(seen);
});

test("a command that writes is refused in one sentence", async () => {
  const { ours, operations } = await setUpGit(repository(START));
  for (const command of ["add .", "commit -m x", "checkout a", "branch x", "branch -D main", "tag v1"]) {
    expect(await ours(`touch x; git ${command}`)).toMatch(/is not supported in this shell\. Here git only reads/);
  }
  expect(operations()).toEqual([]);
});

test("git reads a workspace in memory", async () => {
  const root = repository(`${START}; git gc -q; echo 10 >>a; git commit -qam two; echo 11 >>a; touch c`);
  const names = fs.readdirSync(root, { recursive: true }).filter((name) => fs.statSync(path.join(root, name)).isFile());
  const runtime = await inMemory(
    Object.fromEntries(names.map((name) => [name, fs.readFileSync(path.join(root, name))])),
  );
  const command = "git status; git diff; git log -p";
  const code = `process.stdout.write(require("child_process").execSync("${command}"))`;
  expect(`${(await runtime.run({ code })).stdout}[0]`).toBe(real(root, command));
});
