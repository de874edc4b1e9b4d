import { LRUCache } from "lru-cache";
import { compileGate } from "../../gate/compile.ts";
import type { Gate, GateSpec } from "../../gate/types.ts";
import { type Change, MAX_BASE_BYTES, partsOf } from "../../protocol/changes.ts";
import type { CatchUp, CatchUpPage, Job, Question } from "../../protocol/job.ts";
import { MB } from "../../protocol/limits.ts";
import { Replica } from "../fs/index.ts";

/** What the host owns and a worker keeps a copy of. Whatever is missing is asked for, so any worker can take any job. */

type Ask = (question: Question) => Promise<unknown>;

const MAX_GATES = 128;
const MAX_REPLICA_BYTES = 256 * MB;

/** Each key starts with its runtime. */
const gates = new LRUCache<string, Gate>({ max: MAX_GATES });
/** Least recently used first. */
const replicas = new Map<string, { replica: Replica; version: number; bytes: number }>();
let replicaBytes = 0;

/** Undefined if the run was cancelled meanwhile. */
export async function gateFor({ workspace, policy, policySpec }: Job, ask: Ask): Promise<Gate | undefined> {
  const key = `${workspace.id}\0${policy}`;
  const known = gates.get(key);
  if (known) return known;
  const spec = policySpec ?? (await ask({ kind: "policy" }));
  if (!spec) return undefined;
  const gate = compileGate(spec as GateSpec);
  gates.set(key, gate);
  return gate;
}

/** It may be newer than the job asks for. The host then finds the conflict, as it would for a parallel run. */
export async function replicaFor(
  runtime: string,
  workbench: NonNullable<Job["workbench"]>,
  ask: Ask,
): Promise<Replica> {
  const [id, version] = [`${runtime}\0${workbench.id}`, workbench.version];
  const copy = replicas.get(id) ?? { replica: new Replica(), version: 0, bytes: 0 };
  const bodies = new Map<string, Uint8Array>();
  const catchUp = copy.version < version && (await askInPages({ kind: "changes", since: copy.version }, bodies, ask));
  const digests = catchUp ? lacking(catchUp.changes, bodies, copy.replica) : [];
  const isWhole = digests.length === 0 || (await askInPages({ kind: "bodies", digests }, bodies, ask));
  forget(id);
  if (catchUp && isWhole && catchUp.version > copy.version) {
    if (catchUp.whole) copy.replica = new Replica();
    copy.replica.apply(catchUp.changes, bodies);
    copy.version = catchUp.version;
  }
  copy.bytes = copy.replica.bytes;
  for (const oldest of replicas.keys()) {
    if (replicaBytes + copy.bytes <= MAX_REPLICA_BYTES) break;
    forget(oldest);
  }
  replicas.set(id, copy);
  replicaBytes += copy.bytes;
  return copy.replica;
}

/** Adds the bodies that come with the answer to `bodies`. Undefined if the run was cancelled meanwhile. */
async function askInPages(question: Question, bodies: Map<string, Uint8Array>, ask: Ask): Promise<CatchUp | undefined> {
  const changes: Change[] = [];
  const chunks = new Map<string, Uint8Array[]>();
  let page: CatchUpPage | undefined;
  do {
    page = (await ask(page ? { kind: "more" } : question)) as CatchUpPage | undefined;
    if (!page) return undefined;
    changes.push(...page.changes);
    for (const [digest, bytes] of page.chunks) {
      if (!bytes) chunks.delete(digest);
      else if (!chunks.get(digest)?.push(bytes)) chunks.set(digest, [bytes]);
    }
  } while (!page.isLast);
  for (const [digest, pieces] of chunks) bodies.set(digest, Buffer.concat(pieces));
  return { version: page.version, whole: page.whole, changes };
}

/** The bodies that neither `bodies` nor `replica` has. Those of the replica join `bodies`, as it may drop them meanwhile. */
function lacking(changes: Change[], bodies: Map<string, Uint8Array>, replica: Replica): string[] {
  const digests = new Set<string>();
  for (const { after } of changes) {
    for (const { digest, size, path } of partsOf(after)) {
      const bytes = replica.body(digest) ?? bodies.get(digest);
      if (bytes) bodies.set(digest, bytes);
      // The host may have the base of a small file, which lasts when someone edits the disk's.
      else if (path === undefined || size <= MAX_BASE_BYTES) digests.add(digest);
    }
  }
  return [...digests];
}

export function copiedBytes(): number {
  return replicaBytes;
}

/** Drops the copies of one runtime, or else of all. */
export function forgetCopies(runtime = ""): void {
  for (const key of [...gates.keys()]) if (key.startsWith(runtime)) gates.delete(key);
  for (const key of replicas.keys()) if (key.startsWith(runtime)) forget(key);
}

function forget(id: string): void {
  replicaBytes -= replicas.get(id)?.bytes ?? 0;
  replicas.delete(id);
}
