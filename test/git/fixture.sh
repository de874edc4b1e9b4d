#!/usr/bin/env bash
# Makes a repository in the working directory: packed and loose objects, a merge, renames, and work in progress.
set -euo pipefail
day=0
commit() {
  day=$((day + 1))
  export GIT_AUTHOR_DATE="$((1700000000 + day * 86400)) +0530" GIT_COMMITTER_DATE="$((1700000100 + day * 86400)) -0800"
  git add -A
  git commit -q "$@"
}
functions() { for n in "$@"; do printf 'function f%s() {\n  if (a) {\n    return %s;\n  }\n}\n\n' "$n" "$n"; done; }

git init -q -b main
git config user.name 'Zoë Ames'
git config user.email zoe@example.com
mkdir -p src/lib docs a/very/long/folder/name/that/does/not/fit/in/the/table/of/changes
functions 1 2 3 4 5 6 7 8 >src/app.js
seq 1 200 >src/lib/numbers.txt
seq 300 340 >a/very/long/folder/name/that/does/not/fit/in/the/table/of/changes/file.txt
printf 'no end' >docs/tail.md
printf 'one\n' | tee 'docs/with space.md' docs/café.md >run.sh
printf 'a\0b' >logo.bin
printf 'x\r\ny\r\n' >notes.crlf
printf '*.crlf text eol=crlf\n*.lock -diff\ndocs -diff\nsrc/l* -diff\n' >.gitattributes
printf '*.log\n!keep.log\nbuild/\n' >.gitignore
echo 'Robert Roe <robert@example.com> <bob@example.com>' >.mailmap
echo 1 >deps.lock
ln -s run.sh link
commit -m 'Start the project' 2>/dev/null
git tag v0.9
functions 1 2 9 3 4 5 6 8 >src/app.js
chmod +x run.sh
commit -m 'Add f9' -m $'The body has\ntwo lines,\tand a tab.' --author 'Bob <bob@example.com>'
git tag -a v0.10 -m 'A release'
git checkout -qb feature
git mv src/lib/numbers.txt src/lib/digits.txt
sed -i 's/^50$/fifty/' src/lib/digits.txt
commit -m 'Rename numbers'
git checkout -q main
printf 'a\0c!' >logo.bin
echo 2 >deps.lock
git rm -qr a
printf 'no end, still' >docs/tail.md
commit -m 'fix: tidy up'
git merge -q --no-commit feature 2>/dev/null
commit -m 'Merge feature'
git remote add origin https://user:t0ken@example.com/repo
git update-ref refs/remotes/origin/main HEAD
git symbolic-ref refs/remotes/origin/HEAD refs/remotes/origin/main
git branch -qu origin/main
git gc -q --aggressive
sed -i 's/return 4/return 44/' src/app.js
rm link && echo file >link
commit -m 'Change f4'
echo two | tee -a docs/café.md >>'docs/with space.md'
commit -m 'Extend the docs'

git mv run.sh start.sh
echo staged >src/new.js
sed -i 's/^7$/seven/' src/lib/digits.txt
git add -A
sed -i 's/^150$/150 /' src/lib/digits.txt
functions 0 1 2 9 3 5 6 8 10 >src/app.js
rm docs/tail.md
mkdir -p fresh/deep build empty logs
touch fresh/deep/a fresh/b.log build/out logs/x.log keep.log src/extra.js private.txt notes.crlf intended
git add -N intended
echo private.txt >>.git/info/exclude
