import type { FileCalls, FileOperations, StatFields } from "../../protocol/file-calls.ts";
import type { Failed } from "../../protocol/file-errors.ts";
import { host, load } from "../kernel.ts";
import { NULL_DEVICE } from "./arguments.ts";
import { current } from "./cwd.ts";

type SystemAnswer<Name extends keyof FileOperations> = ReturnType<FileOperations[Name]> | Failed;

const WRITABLE = 2;
const PROGRAM_STAT: StatFields = [0o100555, 0, 1, 0, 1, 0, 0, 0, 0];

/** Packages such as `which` look for a program's file before they start it. */
function isProgram(target: string | number): boolean {
  return typeof target === "string" && /^(\/usr)?\/bin\//.test(target) && load("programs/path").isProgram(target);
}

/** One call to the workbench, or to a device. */
export function system<Name extends keyof FileOperations>(
  name: Name,
  ...args: Parameters<FileOperations[Name]>
): SystemAnswer<Name> {
  if (typeof args[0] === "number" && args[0] <= NULL_DEVICE) {
    return load("fs/devices").callDevice(name, args) as SystemAnswer<Name>;
  }
  if ((name === "stat" || name === "access") && isProgram(args[0] as string | number)) {
    if (name === "stat") return PROGRAM_STAT as SystemAnswer<Name>;
    return ((args[1] as number) & WRITABLE ? { errno: "EACCES" } : undefined) as SystemAnswer<Name>;
  }
  const call = (): unknown => host("fs", name as keyof FileCalls, ...(args as Parameters<FileCalls[keyof FileCalls]>));
  return (current.watching ? current.watching.observe(name, args, call) : call()) as SystemAnswer<Name>;
}

export function isFailed(answer: unknown): answer is Failed {
  return typeof answer === "object" && answer !== null && Object.hasOwn(answer, "errno");
}

/** The answer, or else Node's error for it. */
export function must<Result>(answer: Result | Failed, syscall: string, path?: string, dest?: string): Result {
  if (isFailed(answer)) throw failures().systemError(answer, syscall, path, dest);
  return answer;
}

export function failures(): Units["fs/errors"] {
  return load("fs/errors");
}
