import { GUEST_ROOT, SCRATCH_ROOT } from "../../../protocol/changes.ts";
import { isWithin } from "../../../util/paths.ts";
import { host } from "../../kernel.ts";
import { type Bytes, toText } from "./bytes.ts";
import { refuse } from "./errors.ts";

const IMMOVABLE = ["/", GUEST_ROOT, SCRATCH_ROOT];

/** How often this process has renamed or removed what may be a folder. */
let changes = 0;
let isAlone = true;

/** From now on another process may move a folder at any time. */
export function expectOtherProcesses(): void {
  isAlone = false;
}

function inodeAt(path: Bytes): number | undefined {
  const fields = host("fs", "stat", toText(path), false);
  return Array.isArray(fields) ? fields[2] : undefined;
}

/**
 * A folder, shared by all the shells and programs that inherited it. File calls take only paths, so it follows the
 * renames that they make. If anything else takes the folder from its path, it refuses rather than lead to another.
 */
export class WorkingDirectory {
  /** None for a folder that cannot move, which then costs no calls. */
  readonly #inode: number | undefined;
  #path: Bytes;
  #checkedAt = changes;
  #isRemoved = false;

  /** `path` is absolute, with no symbolic link in it. */
  constructor(path: Bytes) {
    this.#path = path;
    this.#inode = IMMOVABLE.includes(path) ? undefined : inodeAt(path);
  }

  /** Of a removed folder, its last path, as long as nothing else is there. */
  get path(): Bytes {
    if (!this.#canMove || (isAlone && this.#checkedAt === changes && !this.#isRemoved)) return this.#path;
    if (inodeAt(this.#path) !== (this.#isRemoved ? undefined : this.#inode)) this.#refuse();
    this.#checkedAt = changes;
    return this.#path;
  }

  get isRemoved(): boolean {
    return this.#isRemoved;
  }

  /** What a relative path starts from. On Linux `..` still leads out of a removed folder, which no path can do. */
  baseOf(relative: Bytes): Bytes {
    return this.#isRemoved && /^(?:\.\/+)*\.\.(?:\/|$)/.test(relative) ? this.#refuse() : this.path;
  }

  /** Runs `rename`. `ends` gives the real paths that it moves from and to, while they can still be resolved. */
  followRename(rename: () => void, ends: () => [from: Bytes, to: Bytes] | undefined): void {
    const [from, to] = (this.#canMove && ends()) || [];
    rename();
    changes++;
    if (from && isWithin(this.#path, from)) this.#path = to + this.#path.slice(from.length);
  }

  followRemoval(remove: () => void): void {
    const wasThere = this.#canMove && inodeAt(this.#path) === this.#inode;
    remove();
    changes++;
    if (wasThere && inodeAt(this.#path) === undefined) this.#isRemoved = true;
  }

  get #canMove(): boolean {
    return this.#inode !== undefined;
  }

  #refuse(): never {
    return refuse(
      `Using the working directory ${this.#path} after it was moved or removed`,
      "Use cd with an absolute path first.",
    );
  }
}
