import { FILE } from "../../protocol/file-calls.ts";
import { PAGE } from "../../protocol/job.ts";
import { MB } from "../../protocol/limits.ts";
import { parseEntries } from "../../protocol/looks.ts";
import {
  type FileStats,
  MAX_ENTRIES_ASKED,
  VOLUME_USER,
  type VolumeAnswer,
  type VolumeAnswers,
  type VolumeEntry,
  type VolumeQuestion,
} from "../../protocol/volume.ts";
import { childOf, parentOf } from "../../util/paths.ts";
import { fail, quietly } from "./errno.ts";
import type { DiskEntry, FileSource, SourceFile } from "./source.ts";

/** After this many questions about one folder's entries, each asks for twice as many of them as the last. */
const SINGLE_QUESTIONS = 3;
const MAX_CACHE_BYTES = 16 * MB;
const ENTRY_BYTES = 512;

interface Folder {
  questions: number;
  /** How many of its files the run has opened. */
  opened: number;
  /** Its entries' paths, in order, and the place of each. */
  listed?: { paths: string[]; places: Map<string, number> };
}

/** A workspace in the host's memory. Each question is a round trip, so it reads ahead. Nothing outlives the run. */
export class VolumeSource implements FileSource {
  readonly root = "/";
  readonly user = VOLUME_USER;
  readonly isExact = true;
  readonly #askHost: (question: VolumeQuestion) => unknown;
  readonly #folders = new Map<string, Folder>();
  readonly #entries = new Map<string, VolumeEntry & { hasAll: boolean }>();
  #cachedBytes = 0;
  /** How many files the run has opened in the folder of its last. It is likely to do as much in the next. */
  #lastOpened = 0;

  constructor(askHost: (question: VolumeQuestion) => unknown) {
    this.#askHost = askHost;
  }

  stat(path: string): FileStats | undefined {
    return (this.#entries.get(path) ?? this.#fetch(path))?.stats;
  }

  readlink(path: string): string {
    return (this.#entries.get(path) ?? this.#fetch(path))?.target ?? fail("ENOENT");
  }

  list(path: string): DiskEntry[] {
    const types = parseEntries(this.#ask({ kind: "volume", want: "listing", path }));
    const paths = Array.from(types.keys(), (name) => childOf(path, name)).sort();
    this.#folder(path).listed = { paths, places: new Map(paths.map((each, place) => [each, place])) };
    return Array.from(types, ([name, type]) => ({ name, type, isStray: false }));
  }

  open(path: string): SourceFile {
    const known = this.#entries.get(path);
    // Bytes that are still to be fetched need the size that the file has now.
    const { stats, bytes } = (known?.bytes ? known : this.#fetch(path, true)) ?? fail("ENOENT");
    this.#lastOpened = ++this.#folder(parentOf(path)).opened;
    if (stats.mode >> 12 !== FILE) fail("ENXIO");
    const read = (position: number, length: number): Uint8Array =>
      bytes?.subarray(position, position + length) ??
      this.#ask({ kind: "volume", want: "bytes", path, position, length });
    return {
      stats,
      fill: (into, position) => {
        const length = Math.max(0, Math.min(into.length, stats.size - position));
        let filled = 0;
        while (filled < length) {
          const page = read(position + filled, Math.min(length - filled, PAGE.bytes));
          if (page.length === 0) break;
          into.set(page, filled);
          filled += page.length;
        }
        const isAtEnd = filled < length || position + filled === stats.size;
        if (!bytes && length > 0 && isAtEnd) this.#confirmSame(path, stats);
        return into.subarray(0, filled);
      },
      [Symbol.dispose]() {},
    };
  }

  /** Pages are asked for by path, so nothing holds on to a file that is replaced. memfs reuses an inode's number. */
  #confirmSame(path: string, { ino, birthtimeMs }: FileStats): void {
    const [now] = this.#ask({ kind: "volume", want: "entries", paths: [path], withBytes: false });
    if (now?.stats.ino === ino && now.stats.birthtimeMs === birthtimeMs) return;
    fail("EIO", `'${path}' was replaced while it was being read. Read it again.`);
  }

  #fetch(path: string, isOpening = false): VolumeEntry | undefined {
    const folder = this.#folder(parentOf(path));
    const doublings = ++folder.questions - SINGLE_QUESTIONS;
    if (doublings === 1 && !folder.listed) quietly(() => this.list(parentOf(path)));
    const place = folder.listed?.places.get(path);
    if (folder.listed && place === undefined && path !== ".") return undefined;
    const withBytes = isOpening || doublings <= 0 || folder.opened > 0;
    const count = Math.min(Math.max(doublings <= 0 ? 1 : 2 ** (doublings + 1), this.#lastOpened), MAX_ENTRIES_ASKED);
    const ahead = place === undefined ? [] : (folder.listed?.paths.slice(place + 1, place + count) ?? []);
    const paths = [path, ...ahead.filter((each) => !this.#entries.get(each)?.hasAll)];
    const entries = this.#ask({ kind: "volume", want: "entries", paths, withBytes });
    if (this.#cachedBytes > MAX_CACHE_BYTES) {
      this.#entries.clear();
      this.#cachedBytes = 0;
    }
    for (const [index, entry] of entries.entries()) {
      if (!entry) continue;
      this.#entries.set(paths[index] as string, { ...entry, hasAll: withBytes });
      this.#cachedBytes += ENTRY_BYTES + (entry.bytes?.length ?? 0);
    }
    return entries[0] ?? undefined;
  }

  #folder(path: string): Folder {
    if (!this.#folders.has(path)) this.#folders.set(path, { questions: 0, opened: 0 });
    return this.#folders.get(path) as Folder;
  }

  #ask<Want extends keyof VolumeAnswers>(question: VolumeQuestion & { want: Want }): VolumeAnswers[Want] {
    const answer = (this.#askHost(question) as VolumeAnswer<Want> | undefined) ?? fail("EIO");
    return "errno" in answer ? fail(answer.errno) : answer.value;
  }
}
