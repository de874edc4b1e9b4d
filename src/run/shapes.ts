import * as z from "zod";
import { type Read, SCRATCH_ROOT } from "../protocol/changes.ts";
import { MAX_BODY_BYTES } from "../protocol/job.ts";
import { ASPECTS, type Look } from "../protocol/looks.ts";

/** The shapes of what the sandbox returns. */

// An empty, `.` or `..` segment, or a NUL.
const NOT_PLAIN = /(^|\/)\.{0,2}(\/|$)|\0/;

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

export const Path = z.custom<string>(isPlainPath, "not a plain path in the workspace");
const Amount = z.number().min(0);
const Mode = z.int().min(0).max(0o7777);
const File = z.object({ type: z.literal("file"), mode: Mode, size: z.int().min(0), digest: z.string().length(43) });
const Directory = z.object({ type: z.literal("directory"), mode: Mode });
const PendingDirectory = Directory.extend({ origin: Path.optional(), replaces: z.literal(true).optional() });
const Symlink = z.object({ type: z.literal("symlink"), target: z.string().regex(/^[^\0]{1,4096}$/) });
const Part = z.object({ digest: File.shape.digest, size: z.int().min(1), path: Path.optional() });
const PendingFile = File.extend({
  mtimeMs: z.number().optional(),
  parts: z.array(Part).optional(),
  replaces: z.literal(true).optional(),
  from: Path.optional(),
}).refine((file) => "parts" in file !== "from" in file && (file.parts ?? file.from), "needs either parts or from");

const isScratchPath = (path: string): boolean => path.startsWith(`${SCRATCH_ROOT}/`) && isPlainPath(path.slice(1));
const ScratchFile = File.extend({ mtimeMs: z.number().optional(), parts: z.array(Part.omit({ path: true })) });
const ScratchChange = z.object({
  path: z.string().refine(isScratchPath, "not a plain path in /tmp"),
  before: z.null(),
  after: z.discriminatedUnion("type", [ScratchFile, PendingDirectory, Symlink]).nullable(),
  renamedFrom: Path.optional(),
});

export const Page = z.object({
  changes: z.array(
    z.object({
      path: Path,
      before: z.discriminatedUnion("type", [File, Directory, Symlink]).nullable(),
      after: z.discriminatedUnion("type", [PendingFile, PendingDirectory, Symlink]).nullable(),
      renamedFrom: Path.optional(),
    }),
  ),
  scratch: z.array(ScratchChange),
  // There are often thousands, and a schema for each costs more than the read did.
  reads: z.custom<Read[]>((reads) => Array.isArray(reads) && reads.every(isRead), "not a list of reads"),
  looks: z.custom<Look[]>((looks) => Array.isArray(looks) && looks.every(isLook), "not a list of looks"),
  observed: z.array(z.string()),
  bodies: z.array(z.instanceof(Uint8Array).refine(({ length }) => length <= MAX_BODY_BYTES, "too large")),
});

export const RunReply = Page.extend({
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
  measures: z.object({ cpuMs: Amount, memoryMb: Amount, readBytes: Amount, writtenBytes: Amount }).optional(),
  refusals: z.array(
    z.object({ rule: z.string(), action: z.string(), resource: z.string(), reason: z.string(), count: z.int().min(1) }),
  ),
});

export function firstIssue({ issues: [issue] }: z.ZodError): string {
  return `${issue?.path.join(".")}: ${issue?.message}`;
}
