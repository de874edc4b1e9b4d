import { test } from "vitest";
import { repository, setUpGit } from "./support.ts";

const COMMITS = "git init -qb main; for n in 1 2 3; do echo $n >a; git add a; git commit -qm $n; done";

test("git shows a commit's note where real git does", async () => {
  const notes = "git notes add -m one -m $'\\ttwo'; git notes add --allow-empty -m '' HEAD~2";
  const { agree } = await setUpGit(repository(`${COMMITS}; ${notes}`));
  await agree(
    "git log; git log --stat -p; git log --graph; git show; git show -s",
    "git log --grep two; git log --grep two --oneline; git log --grep two --invert-grep",
    "git log --no-notes; git log --oneline; git log --pretty; git log --format=fuller; git rev-list HEAD",
  );
});

test("git finds a note in the folders that many notes are spread over", async () => {
  const spread = `id=$(git rev-parse HEAD); export GIT_INDEX_FILE=.git/other
    git update-index --add --cacheinfo 100644,$(printf note | git hash-object -w --stdin),\${id:0:2}/\${id:2}
    git update-ref refs/notes/commits $(git commit-tree -m notes $(git write-tree))`;
  const { agree } = await setUpGit(repository(`${COMMITS}; ${spread}`));
  await agree("git log");
});
