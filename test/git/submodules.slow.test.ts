import { expect, test } from "vitest";
import { repository, setUpGit } from "./support.ts";

const SUPER = `save() { git add -A; git commit -qm "$1"; }
  adopt() { git -c protocol.file.allow=always submodule -q add "$@"; }
  mkdir .git; git init -q .git/leaf; (cd .git/leaf; echo l >l; save leaf)
  git init -q .git/lib; (cd .git/lib; echo a >a; echo '*.log' >.gitignore; save one; adopt ../leaf leaf; save two)
  git init -qb main; echo top >top; adopt ./.git/lib sub; adopt ./.git/leaf z/other; save one
  git -c protocol.file.allow=always submodule -q update --init --recursive`;
const COMMIT = "git -C sub commit -q --allow-empty -m more";
const ALL = `${COMMIT}; echo b >>sub/a; touch sub/new z/other/new`;
const LOOK = [
  "status",
  "status -s",
  "status -s -uno",
  "status -s -uall",
  "status --porcelain",
  "diff",
  "diff HEAD",
  "diff --raw",
  "diff --raw HEAD",
  "diff --stat --numstat",
  "diff --name-status --exit-code",
  "diff -w --quiet",
  "ls-files -mo",
].map((command) => `git ${command}; echo $?`);

test.each([
  ["is clean", "touch sub/x.log sub/a"],
  ["has a new commit", COMMIT],
  ["has a new commit that is staged", `${COMMIT}; git add sub`],
  ["has a changed file", "echo b >>sub/a"],
  ["has a staged file", "touch sub/new; git -C sub add new"],
  ["has an untracked file", "touch sub/new"],
  ["has all of these", ALL],
  ["has a changed submodule", "echo b >>sub/leaf/l"],
  ["has an untracked file in a submodule", "touch sub/leaf/new"],
  ["is not checked out", "git submodule -q deinit -f sub; touch sub/stray"],
  ["is gone", "rm -rf sub"],
  ["holds its own .git", "git init -q own; (cd own; touch a; save one); git add own; echo b >own/a"],
  ["is ignored when dirty", `${ALL}; git config -f .gitmodules submodule.sub.ignore dirty`],
  ["is ignored", `${ALL}; git config -f .gitmodules submodule.sub.ignore none; git config submodule.sub.ignore all`],
  ["is never ignored", `${ALL}; git config submodule.z/other.ignore none`],
  ["is ignored when untracked", `${ALL}; git config diff.ignoreSubmodules untracked`],
])("git sees a submodule that %s", async (_name, script) => {
  const { agree } = await setUpGit(repository(`${SUPER}; ${script}`));
  await agree(LOOK.join("\n"));
});

test("a submodule is dirty with a change that waits in the plan", async () => {
  const { ours } = await setUpGit(repository(SUPER));
  expect(await ours("echo b >>sub/a; git status -s")).toBe(" m sub\n[0]");
});

test("a submodule that git cannot or may not read never passes for clean", async () => {
  const root = repository(`${SUPER}; echo b >>sub/a; touch .git/modules/z/other/objects/info/alternates`);
  const { ours } = await setUpGit(root);
  expect(await ours("git status")).toMatch(/submodule z\/other.* is not supported in this shell\. Leave it out with/);
  expect(await ours("git status -s ':!z/other'")).toBe(" m sub\n[0]");
  const rules = [
    { action: "fs.read", resource: "**", verdict: "allow" },
    { action: "fs.read", resource: ".git/modules/**", verdict: "deny" },
  ];
  expect(await (await setUpGit(root, { policy: { rules } })).ours("git diff sub")).toMatch(/^fatal: .*\n\[128\]/);
});

test("a .gitmodules that a guest writes is not parsed outside its isolate", async () => {
  const { ours } = await setUpGit(repository(SUPER));
  const write = `node -e 'fs.writeFileSync(".gitmodules", "a=" + "b".repeat(3e7))'`;
  expect(await ours(`${write}; git log --format=%s`)).toBe("one\n[0]");
});
