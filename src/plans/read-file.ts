import { posix } from "node:path";
import { RootedDisk } from "../commit/disk.ts";
import { errorCode } from "../commit/faults.ts";
import { leavesWorkspace } from "../gate/paths.ts";
import type { Environment } from "../host/environment.ts";
import type { Contents } from "../ledger/draft.ts";
import type { Change } from "../protocol/changes.ts";
import { misuse, SafeworldError } from "../protocol/errors.ts";
import { MAX_LINKS } from "../protocol/file-calls.ts";
import { MB } from "../protocol/limits.ts";
import { unpooled } from "../util/bytes.ts";
import { pace } from "../util/pace.ts";
import { isWithin } from "../util/paths.ts";
import { printableLine } from "../util/printable.ts";
import { pathInside } from "../workspace/paths.ts";
import { endAt, pacedBytesAt } from "./diff/ends.ts";
import { findPlan, readPlan } from "./plan.ts";

const MAX_FILE_MB = 2048;

type Changes = ReadonlyMap<string, Change>;
type Found = { type: "file" | "directory"; size?: number } | { type: "symlink"; target: string };

/** A caller reads a plan's files one after another. */
const indexes = new WeakMap<Contents, Changes>();

/** A file's bytes for the host's caller: as the workspace has them, or as the plan `id` would leave them. */
export async function readWorkspaceFile(
  environment: Environment,
  given: string,
  id: string | undefined,
): Promise<Uint8Array> {
  const asked = pathInside("readFile", given);
  const name = `'${printableLine(asked)}'`;
  const plan = id === undefined ? undefined : await readPlan(environment, findPlan(environment.ledger, id));
  const changes = plan ? indexOf(plan.contents) : new Map<string, Change>();
  const disk = new RootedDisk(environment.workspace);
  try {
    const [path, found] = follow(disk, changes, asked);
    if (!found) {
      throw new SafeworldError("NOT_FOUND", `${plan ? `The plan ${id} leaves` : "The workspace has"} no file ${name}.`);
    }
    if (found.type !== "file") misuse(`readFile: ${name} is a folder.`);
    if ((found.size ?? 0) > MAX_FILE_MB * MB) {
      throw new SafeworldError("QUOTA_EXCEEDED", `readFile: ${name} is over ${MAX_FILE_MB} MB.`);
    }
    // A guest may have made the link, so it must bring out nothing that a guest could not read.
    const request = { actor: plan?.record.actor ?? "script", action: "fs.read", resource: path };
    if (path !== asked && (plan ?? environment).gate.check(request).verdict !== "allow") {
      misuse(`readFile: ${name} leads through a link to '${printableLine(path)}', which guests may not read.`);
    }
    const pending = changes.get(path)?.after;
    const bytes = await (pending ? pacedBytesAt(environment, endAt(pending, [path])) : joined(disk.chunks(path)));
    if (bytes) return bytes;
    const message = `The plan's '${printableLine(path)}' comes from a file that has since changed.`;
    throw new SafeworldError("PLAN_STALE", message);
  } catch (error) {
    if (errorCode(error) !== "EACCES") throw error;
    throw new SafeworldError("INVALID_FILE", `readFile: the mode of ${name}, or of its folder, forbids reading it.`);
  }
}

function indexOf(contents: Contents): Changes {
  if (!indexes.has(contents)) indexes.set(contents, new Map(contents.changes.map((change) => [change.path, change])));
  return indexes.get(contents) as Changes;
}

/** Where a path leads, by links that stay in the workspace. */
function follow(disk: RootedDisk, changes: Changes, asked: string): [path: string, found: Found | undefined] {
  const refuse = (why: string): never => misuse(`readFile: '${printableLine(asked)}' leads through ${why}.`);
  const root = disk.workspace.at("").slice(0, -1);
  const names = asked.split("/");
  let path = ".";
  let found: Found | undefined = { type: "directory" };
  for (let links = 0; names.length > 0; ) {
    if (found?.type !== "directory") return [path, undefined];
    const next = posix.join(path, names.shift() || ".");
    if (leavesWorkspace(next)) refuse("a link that leaves the workspace");
    const entry = changes.has(next) ? (changes.get(next)?.after ?? undefined) : onDisk(disk, next);
    if (entry?.type !== "symlink") {
      [path, found] = [next, entry];
      continue;
    }
    if (++links > MAX_LINKS) refuse("too many links");
    const isAbsolute = entry.target.startsWith("/");
    if (isAbsolute && !isWithin(entry.target, root)) refuse("a link that leaves the workspace");
    if (isAbsolute) path = ".";
    names.unshift(...entry.target.slice(isAbsolute ? root.length : 0).split("/"));
  }
  return [path, found];
}

function onDisk(disk: RootedDisk, path: string): Found | undefined {
  const stats = disk.stat(path);
  if (stats?.isSymbolicLink()) return { type: "symlink", target: disk.readlink(path) };
  if (stats?.isDirectory()) return { type: "directory" };
  return stats?.isFile() ? { type: "file", size: stats.size } : undefined;
}

async function joined(chunks: Iterable<Uint8Array>): Promise<Uint8Array> {
  const all: Uint8Array[] = [];
  for (const chunk of chunks) {
    all.push(chunk);
    await pace();
  }
  return unpooled(Buffer.concat(all));
}
