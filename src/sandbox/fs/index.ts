import { DIRECTORY, FILE, type FileCalls } from "../../protocol/file-calls.ts";
import { describeFailure, type Failed } from "../../protocol/file-errors.ts";
import type { Results } from "../../protocol/job.ts";
import { path as checkedPath, fileCalls } from "./calls.ts";
import { Descriptors, peekText } from "./descriptors.ts";
import { quietly } from "./errno.ts";
import type { Inode } from "./inode.ts";
import { typeLook } from "./looks.ts";
import { occupant } from "./paths.ts";
import type { Quota } from "./quota.ts";
import { scratchChanges } from "./scratch.ts";
import type { FilesSetting } from "./setting.ts";
import { openView, type View } from "./view.ts";

export { KeptDescriptors } from "./kept-descriptors.ts";
export { Replica } from "./replica.ts";

/** One run's view of a workbench. Its paths are absolute, as the guest sees them. */
export interface Files {
  readonly calls: FileCalls;
  /** For a service that asks the gate itself. */
  readonly view: View;
  readonly traffic: Quota["traffic"];
  /** What the run changed, read and looked at. */
  harvest(): Results;
  /** Follows links. What the gate hides is not there, and leaves no refusal. */
  kind(path: string): "file" | "directory" | undefined;
  /** Throws an error with Node's `code`. */
  realpath(path: string): string;
  /** Gated and recorded like any read. Throws an error with Node's `code`. */
  readText(path: string): string;
  /** Gives nothing, and leaves no refusal, where `readText` would throw. */
  peekText(path: string): string | undefined;
  /** Where the host has a file, if `path` is its real path in a mounted folder. */
  mountedFrom(path: string): string | undefined;
  /** Lets the run read a folder of the host's, unless it has one at that path already. */
  mount(at: string, folder: string): void;
  /** Lets go of the disk. Call it however the run ends. */
  close(): void;
}

/** Touches no disk. */
export function openFiles(setting: FilesSetting): Files {
  const view = openView(setting);
  const descriptors = new Descriptors(view);
  const calls = fileCalls(view, descriptors);
  const peek = (path: string): Inode | undefined =>
    quietly(() => {
      const place = view.paths.locate(checkedPath(path), true);
      return place.inode && view.guard.shows(place.inode) ? occupant(place) : undefined;
    });

  return {
    calls,
    view,
    traffic: view.quota.traffic,
    harvest() {
      const { changes, bodies, unchanged } = view.journal.changes();
      const scratch = scratchChanges(view);
      const all = [...changes, ...scratch.changes];
      for (const { path } of all) view.tree.observe(path);
      if (setting.descriptors) descriptors.keepIdentities(all);
      const looks = view.looks.list((path) => view.disk.wasRead(path)).concat(unchanged.map(typeLook));
      const seen = { reads: view.disk.reads(), looks, observed: [...view.tree.observed] };
      return { ...seen, changes, scratch: scratch.changes, bodies: [...bodies, ...scratch.bodies] };
    },
    kind(path) {
      const type = peek(path)?.type;
      return type === FILE ? "file" : type === DIRECTORY ? "directory" : undefined;
    },
    realpath: (path) => textOrThrow(calls.realpath(path), "realpath", path),
    readText: (path) => textOrThrow(calls.readFile(path, true) as string | Failed, "open", path),
    peekText: (path) => quietly(() => peekText(view, checkedPath(path), Number.POSITIVE_INFINITY, true)),
    mountedFrom(path) {
      const inode = view.tree.mounts.length > 0 ? peek(path) : undefined;
      return inode?.path === path ? inode.mount?.hostPath(inode) : undefined;
    },
    mount: (at, folder) => view.tree.addFolder(at, folder),
    close() {
      descriptors.suspend();
      view.disk.close();
      for (const mount of view.tree.mounts) mount.close();
    },
  };
}

function textOrThrow(result: string | Failed, syscall: string, path: string): string {
  if (typeof result === "string") return result;
  throw Object.assign(new Error(describeFailure(result, syscall, path)), { code: result.errno });
}
