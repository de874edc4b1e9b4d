import { linkLeavesWorkspace } from "../gate/paths.ts";
import type { Gate } from "../gate/types.ts";
import {
  actionOf,
  type Change,
  folderOriginOf,
  type Part,
  type PendingFile,
  partsOf,
  type Seen,
} from "../protocol/changes.ts";
import type { Failure } from "../protocol/errors.ts";
import { failedReply, type Job, noResults, type Reply } from "../protocol/job.ts";
import { READ_ONLY, refusedByGate } from "../protocol/refusals.ts";
import { digestOf } from "../util/digest.ts";
import { paced } from "../util/pace.ts";
import { originOf } from "../workbench/scratch.ts";
import type { Workbench } from "../workbench/workbench.ts";
import type { Intake } from "./intake.ts";
import { firstIssue, RunReply } from "./shapes.ts";

/** What the sandbox returns is untrusted: a guest that escaped its isolate writes the reply itself. */

const SPECIAL_BITS = 0o7000;
const NO_BYTES = digestOf("");

/** One attempt at a run. */
interface Attempt {
  job: Job;
  gate: Gate;
  workbench: Workbench;
  intake: Intake;
}

export function forged(what: string): Failure {
  return { code: "SANDBOX_CRASHED", message: `The sandbox sent a reply that cannot be true: ${what}.` };
}

/** zod compiles a schema at its first use, which need not wait for the first reply. */
export function compileReplyCheck(): void {
  RunReply.safeParse(failedReply(forged("")));
}

/** The reply with all its pages, if it is well formed and the gate allows all that it holds. Otherwise a failed one. */
export async function vetReply(untrustedReply: unknown, attempt: Attempt): Promise<Reply> {
  const parsed = RunReply.safeParse(untrustedReply);
  if (!parsed.success) return failedReply(forged(firstIssue(parsed.error)));
  const results = await attempt.intake.finish(parsed.data as Reply);
  if (typeof results === "string") return failedReply(forged(results));
  const reply = { ...parsed.data, ...results } as Reply;
  // A run that was cut short may have sent only some of its pages.
  if (reply.error) return { ...reply, changes: [], scratch: [] };
  if (reply.changes.length === 0) return reply;
  const fault = await firstFault(reply.changes, attempt);
  if (fault) return failedReply(forged(fault));
  for await (const changes of paced(reply.changes)) {
    for (const change of changes) {
      const { path, after } = change;
      const movedFolder = folderOriginOf(after);
      const refusal =
        refusalOf(actionOf(change), path, attempt) ??
        (movedFolder === undefined ? undefined : refusalOf("fs.write", movedFolder, attempt)) ??
        (after && "from" in after && refusalOf("fs.read", after.from, attempt));
      if (refusal) return refusal;
    }
  }
  return reply;
}

/**
 * Each part must be one that the run sent, that the actor may read on the disk, or that the workbench has. The function
 * that this gives checks the last two, and its answer holds only for the workbench as it is then. A file of several
 * parts is checked against its digest when it is read.
 */
export async function vetParts(reply: Reply, attempt: Attempt): Promise<() => Reply> {
  if (reply.changes.length + reply.scratch.length === 0) return () => reply;
  const { workbench, intake } = attempt;
  const borrowed: { part: Part; path: string }[] = [];
  for await (const changes of paced(reply.changes)) {
    for (const { path, after } of changes) {
      for (const part of partsOf(after)) {
        const wasSent = part.path === undefined && intake.sizeOf(part.digest) === part.size;
        if (wasSent && after?.type === "file" && after.size === part.size && after.digest !== part.digest) {
          return () => failedReply(forged(`${path} does not hold what its digest says`));
        }
        if (!wasSent && part.path !== path) borrowed.push({ part, path });
      }
    }
  }
  return () => {
    for (const { part, path } of borrowed) {
      const refusal =
        part.path === undefined
          ? failedReply(forged(`${path} has bytes that the run did not send`))
          : refusalOf("fs.read", part.path, attempt);
      if (refusal && !isPending(part, path, workbench)) return refusal;
    }
    const fault = scratchFault(reply, attempt);
    return fault ? { ...reply, ...noResults(), error: fault } : (originRefusal(reply, attempt) ?? reply);
  };
}

/**
 * An entry passes on its origin's owner and ACL, and a file its inode too, so only one who may move that can name it.
 * An origin that the workbench has already may go along with its entry, except out of `/tmp`.
 */
function originRefusal({ changes, scratch }: Reply, attempt: Attempt): Reply | undefined {
  const { workbench } = attempt;
  const named = changes.flatMap(({ renamedFrom }) => renamedFrom ?? []);
  const parked = scratch.flatMap((change) => originOf(change) ?? []);
  if (named.length + parked.length === 0) return undefined;
  const pending = new Set(changes.map(({ path }) => movedFileOf(workbench.get(path))));
  const kept = new Set(scratch.map(({ path }) => originOf(workbench.scratch.changes.get(path))));
  for (const origin of [...named, ...parked.filter((origin) => !kept.has(origin))]) {
    const refusal = pending.has(origin) ? undefined : refusalOf("fs.write", origin, attempt);
    if (refusal) return refusal;
  }
  return undefined;
}

function movedFileOf(change: Change | undefined): string | undefined {
  return change?.after && "from" in change.after ? change.after.from : change?.renamedFrom;
}

function scratchFault({ scratch }: Reply, { job, workbench, intake }: Attempt): Failure | undefined {
  if (new Set(scratch.map(({ path }) => path)).size < scratch.length) return forged("a path is changed twice");
  if (!workbench.scratch.hasBytesFor(scratch, intake)) return forged("/tmp has bytes that the run did not send");
  const message = workbench.scratch.overflow(scratch, intake, job.limits);
  return message === undefined ? undefined : { code: "QUOTA_EXCEEDED", message };
}

function isPending(part: Part, path: string, workbench: Workbench): boolean {
  const covers = (other: Part): boolean =>
    other.digest === part.digest && other.path === part.path && other.size >= part.size;
  // An append finds its parts at its own path, and needs no index of the whole workbench.
  return partsOf(workbench.get(path)?.after ?? null).some(covers) || workbench.partsWith(part.digest).some(covers);
}

function refusalOf(action: string, resource: string, { job, gate }: Attempt): Reply | undefined {
  const { verdict, rule, reason } = job.readOnly ? READ_ONLY : gate.check({ actor: job.actor, action, resource });
  if (verdict !== "deny") return undefined;
  return { ...failedReply(refusedByGate({ rule, reason })), refusals: [{ rule, action, resource, reason, count: 1 }] };
}

/** What the disk held is checked against the disk at the commit. Here, the changes must agree with themselves. */
async function firstFault(all: Change[], { workbench }: Attempt): Promise<string | undefined> {
  const byPath = new Map<string, Change>();
  // A link that was there already may move with its folder, wherever it leads.
  const knownTargets = new Set<string>();
  for await (const changes of paced(all)) {
    for (const change of changes) {
      byPath.set(change.path, change);
      for (const entry of [change.before, workbench.get(change.path)?.after]) {
        if (entry?.type === "symlink") knownTargets.add(entry.target);
      }
    }
  }
  if (byPath.size < all.length) return "a path is changed twice";
  const onDisk = (path: string): Seen | null | undefined => (byPath.get(path) ?? workbench.get(path))?.before;
  for await (const changes of paced(all)) {
    for (const { path, before, after } of changes) {
      const source = after && "from" in after ? onDisk(after.from) : before;
      if (after?.type === "symlink") {
        if (linkLeavesWorkspace(path, after.target) && !knownTargets.has(after.target))
          return `the link ${path} leads outside`;
      } else if (after?.type === "file") {
        if (after.mode & SPECIAL_BITS & ~(source?.type === "file" ? source.mode : 0))
          return `${path} gains a special mode`;
        if (!holdsWhatItSays(after, source)) return `${path} does not hold what its digest says`;
      }
    }
  }
  return undefined;
}

/** `source` is what the disk has where a moved file comes from. */
function holdsWhatItSays(file: PendingFile, source: Seen | null | undefined): boolean {
  if ("from" in file) return source?.type === "file" && source.size === file.size && source.digest === file.digest;
  const { parts, size, digest } = file;
  if (size === 0) return parts.length === 0 && digest === NO_BYTES;
  const isOnDiskOnlyFirst = parts.every(({ path }, index) => index === 0 || path === undefined);
  return isOnDiskOnlyFirst && parts.reduce((sum, part) => sum + part.size, 0) === size;
}
