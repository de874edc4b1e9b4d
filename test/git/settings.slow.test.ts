import path from "node:path";
import { expect, test } from "vitest";
import { folder } from "../support/folders.ts";
import { real, repository, setUpGit } from "./support.ts";

const FIXTURE = `bash ${path.join(import.meta.dirname, "fixture.sh")}; echo '*.js diff=js' >>.git/info/attributes
  git notes add -m usual HEAD~; git notes --ref other add -m other; cp .git/config .git/first`;

/** Settings, and the commands that must then agree with real git. */
const FOLLOWED = {
  "diff.noprefix=true": "diff; git show; git diff --src-prefix=x/",
  "diff.mnemonicPrefix=true": "diff; git diff HEAD; git diff --cached; git diff HEAD~ HEAD; git show",
  "diff.context=1": "diff; git diff -U2; git log -2; git show HEAD~",
  "diff.renames=": "status -s; git diff --cached --stat",
  "diff.renameLimit=1": "log --stat",
  "diff.js.binary=true": "diff; git diff --stat; git grep f1",
  "format.pretty=fuller": "log -2; git log -2 --oneline; git log -2 --pretty; git show -s v0.10; git rev-list -2 HEAD",
  "format.pretty=format:%h,%an": "log -2; git show --stat; git show -s v0.10",
  "log.date=short log.abbrevCommit=1":
    "log -2; git log -1 --date=iso --format=%ad; git show -s v0.10; git rev-list -1 HEAD",
  "log.decorate=true": "log -3; git log -1 --no-decorate; git show -s; git rev-list --oneline -1 HEAD",
  "log.follow=true": "log --oneline src/lib/digits.txt; git log --oneline src docs",
  "core.abbrev=no": "log --oneline -2; git branch -v; git blame -L1,2 HEAD src/app.js; git diff --cached --raw",
  "core.notesRef=refs/notes/other": "log -2",
  "status.short=true status.branch=true":
    "status; git status --long; git status --porcelain; git status -z | xxd; git status -sz | xxd",
  "status.renames=false": "status -s; git diff --cached --stat",
  "grep.lineNumber=true grep.extendedRegexp=true":
    "grep 'f(1|2)'; git grep -F 'f1('; git log --oneline --grep 'f(4|9)'",
  "grep.patternType=fixed": "grep 'f.'; git log --oneline --grep f.; git rev-list --grep f. HEAD",
  "blame.date=short blame.showEmail=true blame.showRoot=true": "blame -L1,20 HEAD src/app.js",
  "tag.sort=version:refname branch.sort=-refname":
    "tag; git tag --sort=refname; git branch -a; git branch -a --sort=committerdate",
  "diff.external=x blame.ignoreRevsFile=.revs": "log -p -3; git diff --name-only; git status",
  "diff.algorithm=histogram diff.renames=copies core.bigFileThreshold=50m column.ui=auto,dense":
    "status; git diff; git -c diff.algorithm=patience diff; git log -p -2; git branch",
  "format.pretty=%h:%ad log.date=format:%H:%M": "log -2",
  "log.date=iso-local": `log -2; git log -2 --date=local; git log -2 --date=format-local:%H; export TZ=Asia/Kolkata
    git log -2; git log -2 --date=local; git blame --date=iso-local -L1,2 HEAD src/app.js
    at=$(git log -1 --format=%cd --date=format-local:'%Y-%m-%d %H:%M:%S' HEAD~)
    git log --oneline --since="$at"; git log --oneline --until="$at"`,
  "diff.js.textconv=rev diff.js.command=x": "diff docs; git diff --stat; git diff --no-textconv --no-ext-diff",
  "color.ui=true core.hooksPath=.husky/_ filter.lfs.clean=x submodule.recurse=true log.showRoot=yes":
    "status; git log -p; git grep f1; git branch",
};

/** A command, and the settings at which it must be refused. */
const REFUSED = {
  diff: "diff.external=SECRET diff.js.command=SECRET diff.js.textconv=SECRET",
  "diff --check": "core.whitespace=-trailing-space",
  "-C src diff": "diff.relative=true",
  "log -p --decorate -m": `log.showRoot=false log.mailmap=false log.showSignature=true log.excludeDecoration=refs/tags
    log.initialDecorationSet=all log.diffMerges=cc notes.displayRef=refs/notes/other mailmap.blob=SECRET
    i18n.logOutputEncoding=latin1 format.pretty=https://SECRET@example.com/%h`,
  "log src": "log.follow=true log.decorate=full",
  "log --pretty=mine": "pretty.mine=SECRET",
  "log -Sf1": "diff.js.textconv=SECRET",
  "-C src status": "status.relativePaths=false status.renameLimit=1",
  "-C src grep f1": "grep.column=true grep.fullName=true",
  "blame src/app.js": "blame.ignoreRevsFile=SECRET blame.blankBoundary=true diff.js.textconv=SECRET",
  "tag --sort=v:refname": "tag.sort=-creatordate versionsort.suffix=-rc",
};

function configure(root, settings) {
  const commands = settings.split(" ").map((setting) => `git config '${setting.replace("=", "' '")}'`);
  expect(real(root, `cp .git/first .git/config && ${commands.join(" && ")}`)).toBe("[0]");
}

test("git follows the repository's settings, and runs where one that it lacks changes nothing", async () => {
  const root = repository(FIXTURE);
  const { agree } = await setUpGit(root);
  for (const [settings, commands] of Object.entries(FOLLOWED)) {
    configure(root, settings);
    await agree(`git ${commands} # ${settings}`);
  }
}, 120_000);

test("git refuses a setting that it cannot follow by its key, and shows no value", async () => {
  const root = repository(FIXTURE);
  const { ours } = await setUpGit(root);
  for (const [command, settings] of Object.entries(REFUSED)) {
    for (const setting of settings.split(/\s+/)) {
      configure(root, setting);
      const text = await ours(`git ${command}`);
      expect.soft(text, setting).toMatch(RegExp(`${setting.split("=")[0]}.* is not supported in this shell`, "i"));
      expect.soft(text, setting).not.toContain("SECRET");
    }
  }
}, 120_000);

const SMALL = "git init -qb topic/one; seq 9 >a; git add a; git commit -qm one; echo x >>a; touch b.log c.log";

test("git ignores the settings of colour and layout", async () => {
  const root = repository(`${SMALL}; cp .git/config .git/first`);
  const command = "git status; git diff --stat -p; git log; git branch; git grep 1";
  const plain = real(root, command);
  configure(
    root,
    "color.ui=always column.ui=always advice.statusHints=false status.aheadBehind=false diff.statGraphWidth=5",
  );
  expect(await (await setUpGit(root)).ours(command)).toBe(plain);
});

test("git follows an include in the workspace, where its condition holds", async () => {
  const root = repository(`${SMALL}; cp .git/config .git/first`, {
    "conf/outer": "[diff]\ncontext=2\n[include]\npath=inner\npath=person\n[diff]\nnoprefix\n",
    "conf/inner": "[diff]\ncontext=1\nnoprefix=false\n",
    "conf/person": "[user]\nname=Bo\n",
    "conf/loop": "[include]\npath=loop\n",
  });
  const { agree, ours } = await setUpGit(root);
  const conditions =
    `onbranch:topic/ onbranch:topic/o?e onbranch:* onbranch:main onbranch:**/one onbranch:**/ne onbranch:t**e onbranch:**/topic/*
    gitdir:${root}/ gitdir:/other/
    gitdir:${path.basename(root)}/.git gitdir:.GIT gitdir/i:.GIT gitdir:./ gitdir:/**/.g*`.split(/\s+/);
  for (const settings of [
    "include.path=../conf/outer",
    `include.path=${root}/conf/inner diff.context=0`,
    "include.path=missing includeIf.gitdir:~/work/.path=../conf/person",
    ...conditions.map((condition) => `includeIf.${condition}.path=../conf/inner`),
  ]) {
    configure(root, settings);
    await agree(`git diff # ${settings.replace(root, "ROOT")}`);
  }
  configure(root, "includeIf.hasconfig:remote.*.url:SECRET.path=../conf/inner");
  expect(await ours("git diff")).toMatch(/^(?!.*SECRET).*An includeIf .* is not supported/s);
  configure(root, "include.path=../conf/loop");
  expect(await ours("git diff")).toContain("fatal: exceeded maximum include depth (10)");
});

test("a condition with many wildcards does not hold up the worker", async () => {
  const root = repository(`${SMALL}; cp .git/config .git/first`, { "conf/inner": "[diff]\nnoprefix\n" });
  const plain = real(root, "git diff");
  configure(root, `includeIf.gitdir:${"*".repeat(200)}x.path=../conf/inner`);
  expect(await (await setUpGit(root)).ours("git diff")).toBe(plain);
}, 10_000);

test("git reads no configuration from outside the workspace, or through a symlink", async () => {
  const outside = folder({ config: "[diff]\nnoprefix\n", ignore: "*.log\n" });
  const root = repository(`${SMALL}; ln -s ${outside} link; cp .git/config .git/first`);
  const { ours } = await setUpGit(root);
  const command = "git status -s; git diff; git log";
  const plain = real(root, command);
  for (const place of [outside, path.relative(root, outside), "link", "~"]) {
    const fromGit = /^[/~]/.test(place) ? place : `../${place}`;
    configure(root, `include.path=${fromGit}/config core.excludesFile=${place}/ignore`);
    expect(await ours(command), place).toBe(plain);
  }
});

test("git follows a setting that names a file of the workspace, if the actor may read it", async () => {
  const root = repository(`${SMALL}; echo '!c.log' >.git/info/exclude; cp .git/config .git/first`, {
    "conf/ignore": "*.log",
    "conf/attributes": "a -diff",
    "conf/people": "Bo <ann@example.com>",
    ".env": "SECRET <ann@example.com>",
  });
  const { agree, ours } = await setUpGit(root);
  configure(root, `core.excludesFile=${root}/conf/ignore core.attributesFile=conf/attributes mailmap.file=conf/people`);
  await agree("git status -s; git -C conf status -s; git diff; git log; git -c core.excludesFile=/dev/null status -s");
  configure(root, "mailmap.file=.env");
  expect(await ours("git log; git -c mailmap.file=.env log")).toMatch(/Author: Ann.*Author: Ann/s);
});

test("git -c overrides a setting", async () => {
  const root = repository(FIXTURE);
  configure(root, "diff.external=x core.excludesFile=.gitignore");
  const { agree, ours } = await setUpGit(root);
  expect(await ours("git -c core.fileMode=false diff")).toContain("core.fileMode=false is not supported");
  expect(await ours("git -c diff.external= diff")).toBe(real(root, "git diff --no-ext-diff"));
  await agree("git -c diff.noPrefix diff --no-ext-diff; git -c core.excludesfile=/dev/null status");
});

test("git -c applies in a submodule", async () => {
  const inner = "git init -q sub; git -C sub commit -q --allow-empty -m one; touch sub/new";
  const outer =
    "git init -q; git add sub 2>/dev/null; git commit -qm one; git -C sub config core.excludesFile new; echo new >sub/new";
  const { agree } = await setUpGit(repository(`${inner}; ${outer}`));
  await agree("git -c core.excludesFile=/dev/null status -s");
});
