import * as z from "zod";
import { linkLeavesWorkspace } from "../../gate/paths.ts";
import type { Gate } from "../../gate/types.ts";
import { actionOf, type Change, type Entry, type Read, type Seen } from "../../protocol/changes.ts";
import { digestOf } from "../../protocol/digest.ts";
import type { Failure } from "../../protocol/errors.ts";
import { failedReply, type Job, type Reply } from "../../protocol/job.ts";
import { MB } from "../../protocol/limits.ts";
import { ASPECTS, type Look } from "../../protocol/looks.ts";
import { READ_ONLY } from "../../protocol/refusals.ts";
import type { Workbench } from "../workbench.ts";

/** What the sandbox returns is untrusted: a guest that escaped its isolate writes the reply itself. */

// An empty, `.` or `..` segment, or a NUL. Where `\` and `:` are part of a path's syntax, those too.
const NOT_PLAIN = process.platform === "win32" ? /(^|\/)\.{0,2}(\/|$)|[\0\\:]/ : /(^|\/)\.{0,2}(\/|$)|\0/;
const SPECIAL_BITS = 0o7000;

function isPlainPath(value: unknown): value is string {
  return typeof value === "string" && value.length <= 4096 && !NOT_PLAIN.test(value);
}

function isRead(value: unknown): value is Read {
  return Array.isArray(value) && value.length === 2 && isPlainPath(value[0]) && typeof value[1] === "string";
}

function isLook(value: unknown): value is Look {
  if (!Array.isArray(value) || value.length !== 3) return false;
  const [aspect, path, seen] = value;
  return ASPECTS.includes(aspect) && (path === "." || isPlainPath(path)) && typeof seen === "string";
}

const Path = z.custom<string>(isPlainPath, "not a plain path in the workspace");
const Mode = z.int().min(0).max(0o7777);
const File = z.object({ type: z.literal("file"), mode: Mode, size: z.int().min(0), digest: z.string().length(43) });
const Directory = z.object({ type: z.literal("directory"), mode: Mode });
const Symlink = z.object({ type: z.literal("symlink"), target: z.string().regex(/^[^\0]{1,4096}$/) });
const PendingFile = File.extend({
  mtimeMs: z.number().optional(),
  bytes: z.instanceof(Uint8Array).optional(),
  from: Path.optional(),
}).refine((file) => "bytes" in file !== "from" in file && (file.bytes ?? file.from), "needs either bytes or from");

const RunReply = z.object({
  error: z
    .object({
      code: z.enum([
        "GUEST_ERROR",
        "TIMEOUT",
        "MEMORY_LIMIT",
        "QUOTA_EXCEEDED",
        "TOO_MANY_REFUSALS",
        "SANDBOX_CRASHED",
        "SANDBOX_UNAVAILABLE",
        "BUSY",
        "ABORTED",
      ]),
      message: z.string(),
      stack: z.string().optional(),
      frame: z.string().optional(),
    })
    .nullable(),
  prompt: z.object({ action: z.literal("fs.read"), resource: Path }).optional(),
  needsStdin: z.boolean().optional(),
  exitCode: z.int().min(0).max(255),
  value: z.string().optional(),
  stdout: z.string(),
  stderr: z.string(),
  refusals: z.array(
    z.object({ rule: z.string(), action: z.string(), resource: z.string(), reason: z.string(), count: z.int().min(1) }),
  ),
  changes: z.array(
    z.object({
      path: Path,
      before: z.discriminatedUnion("type", [File, Directory, Symlink]).nullable(),
      after: z.discriminatedUnion("type", [PendingFile, Directory, Symlink]).nullable(),
      renamedFrom: Path.optional(),
    }),
  ),
  // There are often thousands, and a schema for each costs more than the read did.
  reads: z.custom<Read[]>((reads) => Array.isArray(reads) && reads.every(isRead), "not a list of reads"),
  looks: z.custom<Look[]>((looks) => Array.isArray(looks) && looks.every(isLook), "not a list of looks"),
  observed: z.array(z.string()),
});

export function forged(what: string): Failure {
  return { code: "SANDBOX_CRASHED", message: `The sandbox sent a reply that cannot be true: ${what}.` };
}

/** The reply, if it is well formed and the gate allows all that it holds. Otherwise a failed one. */
export function vetReply(untrustedReply: unknown, job: Job, gate: Gate, workbench: Workbench): Reply {
  const parsed = RunReply.safeParse(untrustedReply);
  if (!parsed.success) {
    const [issue] = parsed.error.issues;
    return failedReply(forged(`${issue?.path.join(".")}: ${issue?.message}`));
  }
  const reply = parsed.data as Reply;
  if (reply.changes.length === 0) return reply;
  const fault = firstFault(reply.changes, job, workbench);
  if (fault) return failedReply(forged(fault));
  for (const change of reply.changes) {
    const { path, after } = change;
    const refusal =
      refusalOf(actionOf(change), path, job, gate) ??
      (after && "from" in after && refusalOf("fs.read", after.from, job, gate));
    if (refusal) {
      const error: Failure = { code: "REFUSED_BY_GATE", message: `[${refusal.rule}] ${refusal.reason}` };
      return { ...failedReply(error), refusals: [refusal] };
    }
  }
  return reply;
}

function refusalOf(action: string, resource: string, job: Job, gate: Gate): Reply["refusals"][number] | undefined {
  const { verdict, rule, reason } = job.readOnly ? READ_ONLY : gate.check({ actor: job.actor, action, resource });
  return verdict === "deny" ? { rule, action, resource, reason, count: 1 } : undefined;
}

/** What the disk held is checked against the disk at the commit. Here, the changes must agree with themselves. */
function firstFault(changes: Change[], { limits }: Job, workbench: Workbench): string | undefined {
  const byPath = new Map(changes.map((change) => [change.path, change]));
  if (byPath.size < changes.length) return "a path is changed twice";
  const onDisk = (path: string): Seen | null | undefined => (byPath.get(path) ?? workbench.get(path))?.before;
  const known = knownTargets(changes, workbench);
  let written = 0;
  for (const { path, before, after } of changes) {
    const source = after && "from" in after ? onDisk(after.from) : before;
    if (after?.type === "symlink") {
      if (linkLeavesWorkspace(path, after.target) && !known.has(after.target)) return `the link ${path} leads outside`;
    } else if (after?.type === "file") {
      if (after.mode & SPECIAL_BITS & ~(source?.type === "file" ? source.mode : 0))
        return `${path} gains a special mode`;
      if ("bytes" in after) written += after.size;
      if (!holdsWhatItSays(after, source)) return `${path} does not hold what its digest says`;
    }
  }
  return written > limits.writeMb * MB ? "it holds more than the limit writeMb" : undefined;
}

/** `source` is what the disk has where a moved file comes from. */
function holdsWhatItSays(file: Extract<Entry, { type: "file" }>, source: Seen | null | undefined): boolean {
  if ("bytes" in file) return file.bytes.length === file.size && digestOf(file.bytes) === file.digest;
  return source?.type === "file" && source.size === file.size && source.digest === file.digest;
}

/** A link that was there already may move with its folder, wherever it leads. */
function knownTargets(changes: Change[], workbench: Workbench): Set<string> {
  const entries = changes.flatMap(({ path, before }) => [before, workbench.get(path)?.after]);
  return new Set(entries.flatMap((entry) => (entry?.type === "symlink" ? entry.target : [])));
}
