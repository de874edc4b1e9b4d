import path from "node:path";
import { inWorkspace, namedFile } from "../host/paths.ts";
import { checkSourceSize, readSource } from "../host/source.ts";
import { GUEST_ROOT } from "../protocol/changes.ts";
import { SafeworldError } from "../protocol/errors.ts";
import type { Program } from "../protocol/job.ts";
import { decodeText } from "../util/text.ts";
import { bytesOf } from "../workbench/bytes.ts";
import type { Workbench } from "../workbench/workbench.ts";
import type { Core } from "./core.ts";
import type { Execution, RunOptions, RunResult } from "./types.ts";

/** The plainest front end: one script, one run, one plan. */
export async function runScript(core: Core, options: RunOptions): Promise<RunResult> {
  const {
    code,
    file,
    actor = "script",
    input,
    args: argv,
    env,
    stdin,
    workbench,
    limits,
    signal,
    onOutput,
    context,
  } = options;
  const title = file === undefined ? "a snippet" : path.basename(file);
  const task = core.startTask({ actor, title, workbench, limits, signal, context });
  const script =
    file === undefined
      ? { program: { kind: "snippet", path: `${GUEST_ROOT}/[code]`, source: code as string } as const }
      : scriptAt(core, core.workspace.hostFiles.realPath(namedFile(core.workspace, file)), task.workbench);
  return task.finish(await task.execute({ ...script, disposable: !workbench, input, argv, env, stdin, onOutput }));
}

/** The caller named it, so it needs no rule for reading. A script outside the workspace is mounted by itself. */
function scriptAt(core: Core, file: string, workbench: Workbench): Pick<Execution, "program" | "mounts"> {
  const relative = inWorkspace(core.root, file);
  const source =
    (relative && pendingText(core, relative, workbench)) ?? readSource(core.workspace.hostFiles, file).text;
  const at = relative ? `${GUEST_ROOT}/${relative}` : `/script/${path.basename(file)}`;
  const program: Program = /\.py$/i.test(at)
    ? { kind: "shipped", name: "python", script: at }
    : { kind: "file", path: at, source };
  return relative ? { program } : { program, mounts: { [at]: source } };
}

function pendingText(core: Core, relative: string, workbench: Workbench): string | undefined {
  const file = workbench.get(relative)?.after;
  if (file === undefined) return undefined;
  if (file?.type !== "file") throw new SafeworldError("NOT_FOUND", `The workbench has no file ${relative}.`);
  checkSourceSize(relative, file.size);
  const bytes = bytesOf({ workspace: core.workspace, ledger: { bodies: workbench.bodies } }, file);
  if (bytes) return decodeText(bytes);
  throw new SafeworldError("PLAN_STALE", `The workbench's ${relative} comes from a file that has since changed.`);
}
