import fs from "node:fs";
import path from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { defaultGate } from "../../src/gate/default.ts";
import { DEFAULT_LIMITS } from "../../src/protocol/limits.ts";
import { FolderSource } from "../../src/sandbox/fs/folder-source.ts";
import { openView } from "../../src/sandbox/fs/view.ts";
import { gitService } from "../../src/sandbox/git/service.ts";
import { real, repository, setUpGit } from "./support.ts";

const HISTORY = `git init -qb main; git remote add origin https://u:SECRET@example.com/r
  save() { git add -A; git commit -qm "$1"; }
  mkdir .ssh; echo SECRET-key >.ssh/notes; echo SECRET-1 >.env; seq -f SECRET-a%g 9 >old.pem; seq -f SECRET-b%g 9 >settings
  echo open-1 >open; save one
  echo SECRET-2 >.env; cp .env copy; mv old.pem renamed; echo more >>renamed; echo SECRET-b >>settings; save two
  rm copy; mv renamed again; mv settings prod.env; echo SECRET-c >>prod.env; echo open-2 >open; save three
  git checkout -q --orphan side; git rm -rfq .; echo SECRET-v1 >token; save v1; echo SECRET-v2 >token; save v2
  git checkout -q main; git merge -qs ours --no-commit --allow-unrelated-histories side; git read-tree -u --prefix=.aws side
  rm again; save four; echo SECRET-3 >.env; git add .env; echo SECRET-4 >.env`;

test("git withholds what the actor may not read, under every name that it has had", async () => {
  const root = repository(HISTORY);
  const { ours } = await setUpGit(root);
  const blob = real(root, "git rev-parse HEAD:.env").slice(0, 40);
  const files = [
    "HEAD:.env",
    ":.env",
    "HEAD~2:copy",
    "HEAD~2:renamed",
    "HEAD~1:again",
    "HEAD~3:settings",
    "HEAD:.ssh/notes",
    "side~1:token",
  ];
  const commands = [
    ...["diff", "diff --cached", "diff HEAD~3 -a", "log -p", "log -p --no-renames", "log -p --follow prod.env"],
    ...[
      "blame .env",
      "blame HEAD~1 again",
      `show ${blob}`,
      `cat-file -p ${blob}`,
      ...files.map((file) => `show ${file}`),
    ],
  ];
  for (const command of commands) {
    expect(real(root, `git ${command}`), command).toContain("SECRET");
    expect(await ours(`git ${command}`), command).toMatch(/withheld|guard-secret|by its id/);
    expect(await ours(`git ${command}`), command).not.toContain("SECRET");
  }
  expect(await ours("git log --oneline -SSECRET; git log --oneline -GSECRET")).toBe("[0]");
  expect(await ours("git grep SECRET")).toBe("[1]");
  expect(await ours("git status -s; git show HEAD~3:open")).toBe("MM .env\nopen-1\n[0]");
});

test("a policy's own rules hold in history, and one that closes .git closes git", async () => {
  const root = repository("git init -q; mkdir hr; echo SECRET >hr/pay; echo open >a; git add .; git commit -qm one");
  const denying = (resource) => ({
    policy: {
      rules: [
        { action: "fs.read", resource: "**", verdict: "allow" },
        { action: "fs.read", resource, verdict: "deny" },
      ],
    },
  });
  const { ours } = await setUpGit(root, denying("hr/**"));
  const seen = await ours("git log -p --stat; git ls-files; git status; git show HEAD:");
  expect(seen).toContain("+open");
  expect(seen).not.toMatch(/SECRET|pay/);
  expect(await (await setUpGit(root, denying(".git/**"))).ours("git log")).toMatch(/^fatal: .*\n\[128\]\s+Refused: /);
});

test("no .git that a guest or a stranger wrote can give a secret another name", async () => {
  const root = repository(`${HISTORY}; mkdir file link; echo 'gitdir: ../.git' >file/.git; ln -s ../.git link/.git`);
  const { ours } = await setUpGit(root);
  for (const folder of ["file", "link"]) expect(await ours(`git -C ${folder} log -p`)).toContain("is not supported");
  expect(await ours("mkdir /tmp/r; cd /tmp/r; ln -s /workspace/.git .git; git log -p")).toContain(
    "not a git repository",
  );
  const tree = real(root, "git rev-parse HEAD:.ssh").slice(0, 40);
  expect(await ours(`git show ${tree}:notes`)).toContain("is not supported");
});

test("a damaged repository gives an error that names the cause", async () => {
  const root = repository("git init -q; seq 99 >a; git add .; git commit -qm one; git gc -q; chmod -R u+w .git");
  const { ours } = await setUpGit(root);
  const packs = path.join(root, ".git/objects/pack");
  fs.truncateSync(path.join(root, ".git/index"), 60);
  expect(await ours("git ls-files")).toBe("fatal: the index file is corrupt\n[128]");
  fs.truncateSync(
    path.join(
      packs,
      fs.readdirSync(packs).find((name) => name.endsWith(".pack")),
    ),
    40,
  );
  expect(await ours("git log")).toBe("fatal: an object is corrupt\n[128]");
});

test("a guest that forges its calls gets no more than the command does", () => {
  const root = repository(HISTORY);
  const gate = defaultGate();
  const allows = (action, resource) => gate.check({ actor: "guest", action, resource }).verdict === "allow";
  const refusal = (action, resource) => (allows(action, resource) ? undefined : "refused");
  const view = openView({ source: new FolderSource(root), limits: DEFAULT_LIMITS, allows, refusal });
  onTestFinished(() => view.disk.close());
  const calls = gitService({ view, gate, actor: "guest" }, { tick() {}, admit() {} });
  const [head, tree, blob] = real(root, "git rev-parse HEAD HEAD:.ssh HEAD:.env").split("\n");

  expect(JSON.stringify([...calls.open("/workspace").config])).not.toContain("SECRET");
  expect(calls.content(head, "open", false)).toBe("open-2\n");
  expect(calls.object(blob)).toEqual({ type: "blob", text: "" });
  expect(calls.differences("index", "work", [".env"])).toMatchObject([{ after: { id: "0".repeat(40) } }]);
  for (const side of [head, "index", "work"]) expect(calls.content(side, ".env", false)).toBeUndefined();
  expect(calls.content("work", ".git/config", false)).toBeUndefined();
  for (const side of [tree, blob, "../config"])
    expect(() => calls.content(side, "notes", false)).toThrow("unable to read commit");
  for (const name of ["open/../.env", ".env/", "/.env", ".env\0", [".env"], "\u012eenv"]) {
    expect(() => calls.content(head, name, false)).toThrow(TypeError);
  }
});

test("a commit that unfolds into a billion files is refused", async () => {
  const { ours } = await setUpGit(
    repository(`git init -q; id="100644 blob $(echo x | git hash-object -w --stdin)"
      for level in {1..9}; do id="040000 tree $(printf "$id\\t%s\\n" {0..9} | git mktree)"; done
      git update-ref HEAD $(git commit-tree -m bomb \${id##* })`),
  );
  expect(await ours("git show --stat")).toContain("A commit of over 500000 files is not supported");
});
