import { posix } from "node:path";
import { DIRECTORY, MAX_LINKS, SYMLINK } from "../../protocol/file-calls.ts";
import type { ErrnoCode } from "../../protocol/file-errors.ts";
import { Errno, fail } from "./errno.ts";
import { EXECUTE, type Guard } from "./guard.ts";
import { type Inode, inWorkspace } from "./inode.ts";
import { NOWHERE } from "./links.ts";
import type { Looks } from "./looks.ts";
import type { FileAction } from "./setting.ts";
import type { Tree } from "./tree.ts";

export const MAX_PATH_BYTES = 4095;
const MAX_NAME_BYTES = 255;
const NO_ALIASES: readonly string[] = [];
const NO_LINKS: readonly Inode[] = [];

/** Whether a link at the end of a path is followed. To create a file, it is not if a `/` comes after it. */
type Follow = boolean | "to-create";

/** Where a path leads. */
export interface Place {
  /** With no link or `..` left in it, in the form of an inode's path. */
  path: string;
  folder: Inode;
  /** The last name as it was written: it may be `.` or `..`. */
  name: string;
  inode: Inode | undefined;
  /** The path ended in `/`. */
  wantsFolder: boolean;
  /** What the path was called before each link on its way was followed. */
  aliases: readonly string[];
  /** The links themselves. */
  links: readonly Inode[];
  /** Why the walk stopped early. It tells what exists, so the gate is asked before it is thrown. */
  failure?: Errno;
  /** What stopped the walk by being no folder. */
  obstacle?: Inode;
}

/** Resolves paths as Linux does, a name at a time, but only ever through the tree: no path reaches the disk as given. */
export class Paths {
  readonly #tree: Tree;
  readonly #guard: Guard;
  readonly #looks: Looks;
  #links = NO_LINKS;
  #aliases: readonly string[] = NO_ALIASES;

  constructor(tree: Tree, guard: Guard, looks: Looks) {
    this.#tree = tree;
    this.#guard = guard;
    this.#looks = looks;
  }

  /** Asks the gate nothing, so nothing of the answer may reach a guest unchecked. */
  locate(path: string, follow: Follow): Place {
    if (isLonger(path, MAX_PATH_BYTES)) fail("ENAMETOOLONG");
    this.#links = NO_LINKS;
    this.#aliases = NO_ALIASES;
    const place = this.#walk(this.#tree.root, path, follow, false);
    place.aliases = this.#aliases;
    place.links = this.#links;
    if (place.inode && !place.inode.mount) this.#tree.observe(place.path);
    return place;
  }

  /** The place, which may be empty, once the gate has allowed `action` there. */
  reach(path: string, follow: boolean, action: FileAction): Place {
    return this.clear(this.locate(path, follow), action);
  }

  clear(place: Place, action: FileAction): Place {
    const isShown = action === "fs.list" && place.inode?.type === DIRECTORY && this.#guard.shows(place.inode);
    const isOwn = action === "fs.read" && this.#guard.isOwnSecret(place.inode);
    if (!isShown && !isOwn) this.#guard.ask(action, place.path);
    // A link named `.env`, or as a denied folder is, stands for what it leads to.
    for (const alias of action === "fs.list" ? NO_ALIASES : place.aliases) {
      if (action === "fs.read" || !this.#guard.allows("fs.read", alias)) this.#guard.ask(action, alias);
    }
    this.#record(place);
    if (place.failure) throw place.failure;
    return place;
  }

  /** Whatever a guest goes on to do at a place, it learns whether something is there. */
  #record({ path, folder, inode, links, failure, obstacle }: Place): void {
    for (const link of links) this.#looks.followed(link);
    // A walk that fails at `.` or `..` ends at something that does exist.
    const present = inode ?? (obstacle?.path === path ? obstacle : folder.path === path ? folder : undefined);
    if (present) this.#looks.found(present);
    else if (!failure || failure.errno === "ENOENT" || failure.errno === "ENOTDIR") this.#looks.missed(path, folder);
  }

  /** Whether the gate would let a guest read what is there, by the name that it gave. */
  isReadable({ path, aliases }: Place): boolean {
    return this.#guard.allows("fs.read", path) && aliases.every((alias) => this.#guard.allows("fs.read", alias));
  }

  /** What exists at a path, once the gate has allowed `action` on it. */
  find(path: string, follow: boolean, action: FileAction): Inode {
    return occupant(this.reach(path, follow || path.endsWith("/"), action));
  }

  /** `confined` holds while following a link of the workspace or a mount, above which the host has other things than the guest. */
  #walk(start: Inode, path: string, follow: Follow, confined: boolean): Place {
    const names = path.split("/");
    let last = names.length - 1;
    while (last > 0 && names[last] === "") last--;
    const wantsFolder = last < names.length - 1;
    let folder = path.startsWith("/") ? this.#tree.root : start;
    for (let at = 0; ; at++) {
      const name = names[at] as string;
      if (name === "" && at < last) continue;
      const isTop = folder === this.#tree.workspace || folder === folder.mount?.top;
      if (name === ".." && confined && isTop) return this.#walk(folder, NOWHERE, true, false);
      let place = this.#step(folder, name);
      const follows = at < last || (follow === "to-create" && wantsFolder ? false : follow);
      if (place.inode?.type === SYMLINK && follows) {
        this.#aliases = [...this.#aliases, below(place.path, names.slice(at + 1))];
        place = this.#follow(place, place.inode, follows);
      }
      if (at === last) {
        place.wantsFolder ||= wantsFolder;
        return place;
      }
      if (place.inode?.type !== DIRECTORY) return stopped(place, names.slice(at + 1, last + 1));
      folder = place.inode;
    }
  }

  #step(folder: Inode, name: string): Place {
    const isDots = name === "" || name === "." || name === "..";
    const path = isDots ? folder.path : folder.pathTo(name);
    const place: Place = {
      path,
      folder,
      name,
      inode: undefined,
      wantsFolder: false,
      aliases: NO_ALIASES,
      links: NO_LINKS,
      failure: undefined,
    };
    try {
      this.#guard.permitLook(folder, EXECUTE);
      if (isLonger(name, MAX_NAME_BYTES)) fail("ENAMETOOLONG");
      // Going in and out of a hidden folder would show that it exists.
      if (name === ".." && !this.#guard.shows(folder) && !this.#guard.allows("fs.write", path)) fail("ENOENT");
      place.inode = name === ".." ? (folder.parent ?? folder) : isDots ? folder : this.#tree.child(folder, name);
      place.path = place.inode?.path ?? path;
    } catch (thrown) {
      if (!(thrown instanceof Errno)) throw thrown;
      place.failure = thrown;
    }
    return place;
  }

  #follow(place: Place, link: Inode, follow: Follow): Place {
    if (this.#links.length >= MAX_LINKS) return { ...place, inode: undefined, failure: new Errno("ELOOP") };
    this.#links = [...this.#links, link];
    this.#tree.observe(link.path);
    return this.#walk(place.folder, this.#tree.targetOf(link), follow, inWorkspace(link.path) || !!link.mount);
  }
}

export function occupant({ inode, wantsFolder }: Place): Inode {
  if (!inode) fail("ENOENT");
  return wantsFolder && inode.type !== DIRECTORY ? fail("ENOTDIR") : inode;
}

export function isLonger(text: string, bytes: number): boolean {
  return text.length * 3 > bytes && Buffer.byteLength(text) > bytes;
}

/** The walk cannot go on from `place`. The gate is asked about where the rest of the names would have led. */
function stopped(place: Place, rest: string[]): Place {
  const code: ErrnoCode = place.inode ? "ENOTDIR" : "ENOENT";
  const { inode: obstacle = place.obstacle, failure = new Errno(code) } = place;
  return { ...place, path: below(place.path, rest), inode: undefined, failure, obstacle };
}

/** Where `names` lead from `path`, as far as they go down. */
function below(path: string, names: string[]): string {
  const climb = names.indexOf("..");
  return posix.join(path, ...names.slice(0, climb < 0 ? undefined : climb));
}
