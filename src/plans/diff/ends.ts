import { WrongBytes } from "../../ledger/bodies.ts";
import { digestIn, type Entry, type PendingFile, type Seen, type SeenFile, sourceOf } from "../../protocol/changes.ts";
import { pace } from "../../util/pace.ts";
import { type ByteSources, bytesOf, readFile } from "../../workbench/bytes.ts";
import type { FileOperation } from "../../workbench/operations.ts";
import type { Plan } from "../plan.ts";

/** One side of a diff: a file, the target of a link, or nothing. */
export interface End {
  size: number;
  /** Where a file's bytes may be, before or after its plan is committed, as arguments for `readFile`. */
  places: [file: PendingFile | SeenFile, path?: string][];
  target?: string;
}

/** What an operation's diff compares. A file that is renamed and edited is compared with what it was. */
export function endsOf(operation: FileOperation): [before: End, after: End] {
  const { path, source, after } = operation;
  const start = source && digestIn(source.before) !== digestIn(after) ? source : operation;
  return [endAt(start.before, [...new Set([start.path, path])]), endAt(after, [path])];
}

/** The whole of an end that is known to be small, or nothing if neither the ledger nor the disk has it any more. */
export function bytesAt(sources: ByteSources, { places, target }: End): Uint8Array | undefined {
  if (places.length === 0) return Buffer.from(target ?? "");
  const found = places.values().map(([file, path]) => bytesOf(sources, file, path));
  return found.find((bytes) => bytes !== undefined);
}

/** The same for an end of any size. It is in memory of its own, which a thread can take over. */
export async function pacedBytesAt(sources: ByteSources, end: End): Promise<Uint8Array<ArrayBuffer> | undefined> {
  if (end.places.length === 0) return new TextEncoder().encode(end.target);
  const bytes = new Uint8Array(end.size);
  for (const [file, path] of end.places) {
    try {
      let at = 0;
      for (const chunk of readFile(sources, file, path)) {
        bytes.set(chunk, at);
        at += chunk.length;
        await pace();
      }
      return bytes;
    } catch (error) {
      if (!(error instanceof WrongBytes)) throw error;
    }
  }
  return undefined;
}

export function endAt(entry: Entry | Seen | null, paths: string[]): End {
  if (entry?.type !== "file") return { size: 0, places: [], target: entry?.type === "symlink" ? entry.target : "" };
  const { type, mode, size, digest } = entry;
  const onDisk = paths.map((path): End["places"][number] => [{ type, mode, size, digest }, path]);
  return { size, places: "parts" in entry || "from" in entry ? [[entry], ...onDisk] : onDisk };
}

/** Whether its bytes are a secret, or with a `reader`, anything that the reader may not read. */
export function isWithheld({ gate }: Plan, operation: FileOperation, reader?: string): boolean {
  const { path, source, after, change } = operation;
  const isHidden = (resource: string, actor: string): boolean => {
    const { verdict, rule } = gate.check({ actor, action: "fs.read", resource });
    return reader === undefined ? rule === "guard-secret" : verdict !== "allow";
  };
  const paths = new Set([path, source?.path ?? path, sourceOf(after)?.path ?? path]);
  const actors = reader === undefined ? change.actors : [reader];
  return [...paths].some((resource) => actors.some((actor) => isHidden(resource, actor)));
}
