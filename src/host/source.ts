import { SafeworldError } from "../protocol/errors.ts";
import { MB } from "../protocol/limits.ts";
import { decodeText } from "../util/text.ts";
import type { HostFiles, Workspace } from "../workspace/types.ts";
import { namedFile } from "./paths.ts";

/** A file that the host's caller named: a script, an agent, a workflow or a policy. */
export interface Source {
  /** Absolute. */
  path: string;
  text: string;
}

const MAX_SOURCE_MB = 256;

export function readSource(files: HostFiles, file: string): Source {
  const stats = files.stat(file);
  if (!stats) throw new SafeworldError("NOT_FOUND", `There is no file ${file}.`);
  // Reading a FIFO or a device would block the host.
  if (!stats.isFile()) throw new SafeworldError("INVALID_FILE", `${file} is not a file.`);
  checkSourceSize(file, stats.size);
  return { path: file, text: decodeText(files.read(file)) };
}

export function readNamed(workspace: Workspace, file: string): Source {
  return readSource(workspace.hostFiles, namedFile(workspace, file));
}

export function checkSourceSize(file: string, size: number): void {
  if (size > MAX_SOURCE_MB * MB) throw new SafeworldError("INVALID_FILE", `${file} is over ${MAX_SOURCE_MB} MB.`);
}
