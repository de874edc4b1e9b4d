import { DIRECTORY, FILE, type StatFields } from "../../protocol/file-calls.ts";
import { type Alarm, clearAlarm, defer, nextTick, now, refAlarm, setAlarm } from "../kernel/loop.ts";
import { host } from "../kernel.ts";
import { type ChangeListener, observe } from "./changes.ts";
import { isFailed } from "./common.ts";
import { current } from "./cwd.ts";

/**
 * The source of `fs.watch`'s events. This process's own changes are seen as it makes them. Those of the run's other
 * processes are found by comparing snapshots, which a run with one process never takes.
 */

type Change = Parameters<ChangeListener>;
type Snapshot = Map<string, StatFields>;

interface Watched {
  root: string;
  recursive: boolean;
  listener: ChangeListener;
  last?: Snapshot;
}

const INODE = 2;
const MIN_INTERVAL_MS = 20;
/** Large trees are polled less often, so that polling takes about a tenth of the time at most. */
const PAUSE_FACTOR = 10;

const all = new Set<Watched>();
/** One queue, so that what a poll finds cannot overtake this process's earlier changes. */
const undelivered: [Watched, ...Change][] = [];
let alarm: Alarm | undefined;
let isPollDue = false;

/** It leaves no refusal, and makes no size or time an input of the plan. */
function peek(path: string): StatFields | undefined {
  const fields = host("fs", "allows", "fs.list", path) ? host("fs", "stat", path, false) : undefined;
  return isFailed(fields) ? undefined : fields;
}

function snapshotOf({ root, recursive }: Watched): Snapshot {
  const snapshot: Snapshot = new Map();
  const paths = [root];
  for (const path of paths) {
    const fields = peek(path);
    if (!fields) continue;
    snapshot.set(path, fields);
    const names = fields[0] >> 12 === DIRECTORY && (recursive || path === root) && host("fs", "peekNames", path);
    if (typeof names !== "string" || names === "") continue;
    for (const name of names.split("/")) paths.push(`${path === "/" ? "" : path}/${name}`);
  }
  return snapshot;
}

function isChanged(before: StatFields, [mode, size, , , , , mtimeMs]: StatFields): boolean {
  const [oldMode, oldSize, , , , , oldMtimeMs] = before;
  // A folder's size and time follow its entries, which have events of their own.
  return mode !== oldMode || (mode >> 12 !== DIRECTORY && (size !== oldSize || mtimeMs !== oldMtimeMs));
}

function* changesBetween(last: Snapshot, latest: Snapshot): Generator<Change> {
  const byInode = new Map(last.values().map((fields) => [fields[INODE], fields]));
  for (const path of last.keys()) if (!latest.has(path)) yield ["rename", path];
  for (const [path, fields] of latest) {
    const [mode, size, inode] = fields;
    const before = byInode.get(inode);
    if (last.get(path)?.[INODE] !== inode) yield ["rename", path];
    if (before ? isChanged(before, fields) : mode >> 12 === FILE && size > 0) yield ["change", path];
  }
}

function deliverNext(): void {
  const next = undelivered.shift();
  if (!next) return;
  const [watched, ...change] = next;
  if (all.has(watched)) watched.listener(...change);
}

function poll(): void {
  const startedAt = now();
  for (const watched of all) {
    const latest = snapshotOf(watched);
    for (const change of changesBetween(watched.last ?? latest, latest)) undelivered.push([watched, ...change]);
    watched.last = latest;
  }
  pollAfter((now() - startedAt) * PAUSE_FACTOR);
  // A tick for each, as a listener may throw.
  for (let left = undelivered.length; left > 0; left--) nextTick(deliverNext);
}

function pollAfter(delayMs: number): void {
  if (alarm) clearAlarm(alarm);
  alarm = all.size === 0 ? undefined : setAlarm(Math.max(MIN_INTERVAL_MS, delayMs), poll);
  if (alarm) refAlarm(alarm, false);
}

function startPolling(watched: Watched): void {
  watched.last ??= snapshotOf(watched);
  if (!alarm) pollAfter(0);
}

function covers({ root, recursive }: Watched, path: string): boolean {
  const prefix = root === "/" ? root : `${root}/`;
  return path === root || (path.startsWith(prefix) && (recursive || !path.includes("/", prefix.length)));
}

const onOwnChange: ChangeListener = (type, path) => {
  for (const watched of all) {
    if (!covers(watched, path)) continue;
    undelivered.push([watched, type, path]);
    defer(deliverNext);
    // The next poll must not report it again.
    const fields = watched.last && peek(path);
    if (fields) watched.last?.set(path, fields);
    else watched.last?.delete(path);
  }
};

const watching: typeof current.watching = {
  observe: (name, args, call) => observe(name, args, call, onOwnChange),
  beforeSpawn(): void {
    for (const watched of all) startPolling(watched);
  },
  afterExit(): void {
    if (isPollDue) return;
    isPollDue = true;
    defer(() => {
      isPollDue = false;
      poll();
    });
  },
};

/** `root` holds no link. Gives the function that stops watching. */
export function watchPath(root: string, recursive: boolean, listener: ChangeListener): () => void {
  const watched = { root, recursive, listener };
  all.add(watched);
  current.watching = watching;
  if (!current.isOnlyProcess) startPolling(watched);
  return () => {
    all.delete(watched);
    if (all.size === 0) current.watching = undefined;
  };
}
