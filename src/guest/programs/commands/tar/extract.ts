import { DIRECTORY, SYMLINK } from "../../../../protocol/file-calls.ts";
import { type Bytes, dirName, joinPath, type Process, systemError } from "../../system.ts";
import { makeFolders } from "../shared/walk.ts";
import { FATAL, type Member } from "./format.ts";
import type { Settings } from "./settings.ts";

/** Writes members into folders. Links come last, so that no file is written through one that the archive holds. */
export async function extract(
  process: Process,
  { options }: Settings,
  members: [member: Member, folder: Bytes][],
): Promise<void> {
  const { files } = process;
  const strip = (name: Bytes): Bytes =>
    name
      .split("/")
      .filter(Boolean)
      .slice(Number(options.strip ?? 0))
      .join("/");

  async function place({ kind, link, content }: Member, path: Bytes, folder: Bytes): Promise<boolean> {
    const old = files.find(path, false);
    if (old?.type === DIRECTORY && kind === "d") return !options.keepOld && !options.skipOld;
    if (old && options.skipOld) return false;
    if (!old) makeFolders(process, dirName(path));
    else if (!options.keepOld) files[old.type === DIRECTORY ? "rmdir" : "unlink"](path);
    if (kind === "d") files.mkdir(path);
    else if (kind === "l") files.symlink(link, path);
    // The workspace has no hard links, so a second name becomes a copy.
    else await files.write(path, kind === "h" ? await files.read(joinPath(folder, strip(link))) : content, "create");
    return kind !== "l";
  }

  const entries = members.map(([member, folder]) => {
    const name = strip(member.name);
    return { member, folder, name, path: joinPath(folder, name).replace(/\/\.(?=\/|$)/g, "") };
  });
  // Of several members with one name the last stays, or with -k the first. Placing links last must not change which.
  const keepsFirst = options.keepOld || options.skipOld;
  const winners = new Map((keepsFirst ? entries.toReversed() : entries).map(({ path, member }) => [path, member]));
  const placed = new Map<Bytes, Member>();
  entries.sort((a, b) => Number(a.member.kind === "l") - Number(b.member.kind === "l"));
  for (const { member, folder, name, path } of entries) {
    const winner = winners.get(path);
    if (member !== winner && (keepsFirst ? winner : member)?.kind === "l") continue;
    try {
      if (`${member.name}/${member.kind === "h" ? member.link : ""}`.split("/").includes(".."))
        process.fail(`${member.name}: Member name contains '..'`, FATAL);
      else if (name && (await place(member, path, folder)) && name !== ".") placed.set(path, member);
    } catch (thrown) {
      process.fail(`${name}: Cannot open: ${systemError(thrown).message}`, FATAL);
    }
  }
  // A folder gets its mode and time after all that is in it.
  for (const [path, { mode, mtime }] of [...placed].reverse()) {
    // These calls would follow a link that has taken the member's place.
    if (files.find(path, false)?.type === SYMLINK) continue;
    if (!options.touch) files.utimes(path, Date.now(), mtime * 1000);
    files.chmod(path, mode & 0o777 & ~(options.exactModes ? 0 : process.umask));
  }
}
