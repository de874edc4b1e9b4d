import { posix } from "node:path";
import { DIRECTORY } from "../../protocol/file-calls.ts";
import { isOff, type RepositoryFacts } from "../../protocol/git-calls.ts";
import { guestPath } from "../fs/inode.ts";
import type { View } from "../fs/view.ts";
import { ownSettings, readSettings } from "./config.ts";
import { fromByteString, type GitFolder, toByteString, unsupported } from "./folder.ts";

const HEADS = ["HEAD", "ORIG_HEAD", "MERGE_HEAD", "FETCH_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "REBASE_HEAD"];
const BUSY = ["MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "BISECT_LOG", "rebase-merge", "rebase-apply"];

function readRefs(folder: GitFolder): Map<string, string> {
  const refs = new Map<string, string>();
  for (const [, id = "", name = ""] of folder.text("packed-refs").matchAll(/^([0-9a-f]{40}) ([^\r\n]+)/gm))
    refs.set(name, id);
  function add(name: string): void {
    const [value] = /^(?:[0-9a-f]{40}|ref: [^\r\n]+)/.exec(folder.text(name)) ?? [];
    if (value && !name.endsWith(".lock")) refs.set(toByteString(name), value);
  }
  function walk(path: string): void {
    for (const name of folder.list(path)) add(`${path}/${name}`);
    for (const name of folder.list(path, DIRECTORY)) walk(`${path}/${name}`);
  }
  walk("refs");
  HEADS.forEach(add);
  return new Map([...refs].sort(([a], [b]) => (a < b ? -1 : 1)));
}

export function readFacts(view: View, folder: GitFolder, top: string): RepositoryFacts {
  const { root } = view.disk;
  const own = ownSettings(folder);
  const config = new Map(own);
  if ((config.get("extensions.objectformat") ?? "sha1") !== "sha1") unsupported("A repository with SHA-256 ids");
  if ((config.get("extensions.refstorage") ?? "files") !== "files") unsupported("A repository with reftables");
  if (folder.stat("objects/info/alternates")) unsupported("A repository that borrows another's objects");
  const worktree = posix.resolve(root, folder.path, fromByteString(config.get("core.worktree") ?? ".."));
  if (!isOff(config.get("core.bare") ?? "false") || worktree !== posix.resolve(root, top))
    unsupported("A repository that is bare, or whose core.worktree leads elsewhere,");
  const refs = readRefs(folder);
  if (folder.stat("info/grafts") || refs.keys().some((name) => name.startsWith("refs/replace/"))) {
    unsupported("A repository with replaced commits");
  }
  return {
    top: toByteString(guestPath(top)),
    gitFolder: toByteString(guestPath(folder.path)),
    refs,
    ...readSettings(view, folder, top, own),
    shallow: new Set(folder.text("shallow").match(/[0-9a-f]{40}/g)),
    exclude: folder.text("info/exclude"),
    attributes: folder.text("info/attributes"),
    isBusy: BUSY.some((name) => folder.stat(name)),
  };
}
