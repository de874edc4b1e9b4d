import * as z from "zod";
import { GUEST_ROOT, PACKAGES_ROOT } from "../protocol/changes.ts";
import type { Limits } from "../protocol/limits.ts";
import type { Core } from "../run/core.ts";
import type { CellRunner } from "../run/interpreter.ts";
import type { Task } from "../run/task.ts";
import type { Execution } from "../run/types.ts";
import { describeOffers, offersTo } from "./declarations.ts";
import { DEFINITIONS, RUN_CODE_KEEPS, type ToolName } from "./definitions.ts";
import { toolLimits } from "./limits.ts";
import { describeRefusals, describeRun, describeShell, fitted } from "./output.ts";
import { inGuestTerms, realPathNote } from "./real-paths.ts";
import type { Tool, ToolResult } from "./types.ts";

/** What all of one actor's tools share. */
export interface ToolSetting extends Pick<Execution, "mounts" | "limits" | "withholds"> {
  task: Pick<Task, "actor" | "chosenLimits" | "execute" | "workbench" | "refuse">;
  /** `bash` and `run_code` may only read. */
  readOnlyScripts: boolean;
  /** If set, `run_code` keeps its variables from call to call. */
  cells?: CellRunner;
}

const FileToolAnswer = z.object({
  ok: z.boolean(),
  text: z.string(),
  image: z.object({ mediaType: z.string(), base64: z.string() }).optional(),
});

const ShellAnswer = z.object({ status: z.int() });

/** A tool that checks what a model sent before `run` sees it. */
export function defineTool<Input>(
  tool: Omit<Tool, "call"> & { input: z.ZodType<Input> },
  run: (input: Input, signal: AbortSignal | undefined) => Promise<ToolResult>,
): Tool {
  return {
    ...tool,
    async call(untrustedInput, signal) {
      const parsed = tool.input.safeParse(untrustedInput);
      if (parsed.success) return run(parsed.data, signal);
      const text = fitted(`Bad arguments for ${tool.name}:\n${z.prettifyError(parsed.error)}`);
      return { ok: false, text, refusals: [] };
    },
  };
}

/** Each call is one run in the isolate, so a model's regex, glob or script never reaches the host. */
export async function createTool(core: Core, name: ToolName, setting: ToolSetting): Promise<Tool> {
  const { task, mounts, readOnlyScripts, withholds } = setting;
  const { input, writes } = DEFINITIONS[name];
  const isScript = name === "bash" || name === "run_code";
  const readOnly = !writes || (isScript && readOnlyScripts);
  const cells = name === "run_code" ? setting.cells : undefined;
  let { description } = DEFINITIONS[name];
  if (name === "run_code") description += cells ? RUN_CODE_KEEPS.variables : RUN_CODE_KEEPS.files;
  if (isScript) description += describeFolders(core);
  if (isScript && readOnly) description += " Here it may only read: every write to /workspace is refused.";
  if (name === "run_code")
    description += describeOffers(core, offersTo(core, { actor: task.actor, readOnly, withholds }));

  return defineTool<unknown>({ name, description, input, readOnly }, async (input, signal) => {
    const limits = toolLimits(task.chosenLimits, setting.limits);
    const run = {
      ...programFor(name, inGuestTerms(core.root, name, input), limits),
      mounts,
      readOnly,
      withholds,
      browses: true,
      writesBlind: name === "write",
      signal,
    };
    const outcome = await (cells ? cells.run(task, run) : task.execute(run));
    const { refusals } = outcome;
    const answer = isScript ? undefined : FileToolAnswer.safeParse(outcome.value).data;
    const status = name === "bash" ? ShellAnswer.safeParse(outcome.value).data?.status : undefined;
    const callSetTimeout = run.limits.timeoutMs < limits.timeoutMs;
    const ran = {
      ok: outcome.ok && !status,
      text: status === undefined ? describeRun(outcome, callSetTimeout) : describeShell(outcome, status),
    };
    const { ok, text } = answer ?? { ...ran, text: ran.text + realPathNote(core.root, input) };
    if (refusals.length === 0) return { ...answer, ok, text: fitted(text), refusals };
    return { ok, text: fitted(`${isScript || ok ? `${text}\n\n` : ""}${describeRefusals(refusals)}`), refusals };
  });
}

/** Runs a program of ours whose value is a tool's answer. */
export async function runShipped(
  { task, limits, withholds }: ToolSetting,
  name: string,
  input: unknown,
  options: Pick<Execution, "readOnly" | "signal">,
): Promise<ToolResult> {
  const program = { kind: "shipped", name } as const;
  const outcome = await task.execute({
    program,
    input,
    limits: toolLimits(task.chosenLimits, limits),
    withholds,
    browses: true,
    ...options,
  });
  const { refusals } = outcome;
  const { ok, text } = FileToolAnswer.safeParse(outcome.value).data ?? { ok: false, text: describeRun(outcome) };
  return { ok, text: fitted(refusals.length > 0 ? describeRefusals(refusals) : text), refusals };
}

function describeFolders({ folders }: Core): string {
  const mounts = Object.keys(folders).filter((at) => at !== PACKAGES_ROOT);
  const packages = PACKAGES_ROOT in folders ? ` The packages in ${PACKAGES_ROOT} can be imported too.` : "";
  return packages + (mounts.length > 0 ? ` You can also read, but not change: ${mounts.join(", ")}.` : "");
}

function programFor(
  tool: ToolName,
  input: unknown,
  limits: Limits,
): Pick<Execution, "program" | "code" | "input"> & { limits: Limits } {
  if (tool === "run_code") {
    const { code } = input as z.output<typeof DEFINITIONS.run_code.input>;
    return { program: { kind: "snippet", path: `${GUEST_ROOT}/[code]`, source: code }, limits };
  }
  if (tool !== "bash") return { program: { kind: "shipped", name: "tools" }, input: { tool, input }, limits };
  const { command, timeout = Infinity } = input as z.output<typeof DEFINITIONS.bash.input>;
  const timeoutMs = Math.min(Math.ceil(timeout * 1000), limits.timeoutMs);
  return {
    program: { kind: "shipped", name: "bash" },
    code: command,
    input: { command, asTerminal: true },
    limits: { ...limits, timeoutMs },
  };
}
