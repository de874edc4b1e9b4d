import path from "node:path";
import type { AgentOptions } from "../formats/markdown/types.ts";
import { readNamed, type Source } from "../host/source.ts";
import { misuse, SafeworldError } from "../protocol/errors.ts";
import { isError } from "../protocol/findings.ts";
import type { Core, OpenCore } from "../run/core.ts";
import { runScript } from "../run/script.ts";
import { withoutThrowing } from "../run/transcript.ts";
import type { RunOptions, RunResult } from "../run/types.ts";
import { isObject } from "../util/values.ts";
import type { Workbench } from "../workbench/workbench.ts";
import { following } from "./following.ts";
import { AGENT_BOUNDS } from "./schemas.ts";
import type { CheckResult, Judgement } from "./types.ts";

/** Which front end takes which file. Each loads on first use. */

interface FrontEnd {
  /** The options of a script that this format has no use for. To give one is an error. */
  refuses?: ("input" | "args" | "env" | "stdin")[];
  run(core: Core, source: Source, options: RunOptions & AgentOptions): Promise<RunResult>;
  check(core: Core, source: Source): Promise<Judgement>;
}

const POLICY: FrontEnd = {
  run: async (_core, { path }) => {
    misuse(`${path} is not a script, an agent or a workflow, so it cannot be run.`);
  },
  check: async (_core, { text }) => ({ findings: (await import("../gate/index.ts")).checkPolicy(text) }),
};

const FRONT_ENDS: Record<string, FrontEnd> = {
  ".pia": {
    refuses: ["input", "stdin"],
    run: async (...args) => (await import("../formats/pia/index.ts")).runPia(...args),
    check: async (...args) => (await import("../formats/pia/index.ts")).checkPia(...args),
  },
  ".md": {
    refuses: ["input", "args", "env", "stdin"],
    run: async (...args) => (await import("../formats/markdown/index.ts")).runAgent(...args),
    check: async (core, source) => (await import("../formats/markdown/check.ts")).checkMarkdown(core.workspace, source),
  },
  ".yon": {
    refuses: ["args", "stdin"],
    run: async (...args) => (await import("../formats/yon/index.ts")).runWorkflow(...args),
    check: async (...args) => (await import("../formats/yon/index.ts")).checkWorkflow(...args),
  },
  ".yaml": POLICY,
  ".yml": POLICY,
  ".json": POLICY,
};

function frontEndFor(file: string): FrontEnd | undefined {
  return FRONT_ENDS[path.extname(file).toLowerCase()];
}

export async function run(core: OpenCore, unguarded: RunOptions & AgentOptions): Promise<RunResult> {
  const given = unguarded.onOutput ? { ...unguarded, onOutput: withoutThrowing(unguarded.onOutput) } : unguarded;
  const { code, file, agent } = given;
  if ([code, file, agent].filter((subject) => subject !== undefined).length !== 1) {
    misuse("A run needs exactly one of code, file and agent.");
  }
  const workbench = given.workbench as Workbench | undefined;
  if (!workbench) return dispatch(core, given);
  const result = await following(core, workbench, () => dispatch(core, given));
  // A second merge makes a newer plan.
  return result.plan && workbench.sightings.unseenEdits.size > 0 ? { ...result, plan: workbench.publish() } : result;
}

async function dispatch(core: OpenCore, given: RunOptions & AgentOptions): Promise<RunResult> {
  const { file, agent } = given;
  const frontEnd = file === undefined ? undefined : frontEndFor(file);
  if (agent === undefined && frontEnd !== FRONT_ENDS[".md"]) {
    const bound = Object.keys(AGENT_BOUNDS).find((name) => Reflect.get(given, name) !== undefined);
    if (bound) misuse(`${bound} bounds only a Markdown agent. For anything else, use limits.`);
    if (given.task !== undefined) misuse(`${file ?? "A script"} takes no task. Only a Markdown agent does.`);
    if (!frontEnd) return runScript(core, given);
  }
  const refused = (frontEnd ?? FRONT_ENDS[".md"])?.refuses?.find((name) => holdsData(given[name]));
  if (refused) misuse(`${file ?? agent} takes no ${refused}. Leave that option out.`);
  const options = { ...given, signal: AbortSignal.any([core.closing, given.signal ?? core.closing]) };
  if (frontEnd) return frontEnd.run(core, readNamed(core.workspace, file as string), options);
  return (await import("../formats/markdown/index.ts")).runAgent(core, { name: agent as string }, options);
}

/** The command line always passes a list of arguments, which may be empty. */
function holdsData(value: unknown): boolean {
  return isObject(value) ? Object.keys(value).length > 0 : value !== undefined;
}

export async function check(core: Core, files: string[]): Promise<CheckResult> {
  if (files.some((file) => typeof file !== "string")) misuse("check: give each file as an argument of its own.");
  const result: CheckResult = { ok: true, findings: [], files: [] };
  for (const file of files) {
    const { findings, ...rest } = await judge(core, file);
    const ok = !findings.some(isError);
    result.ok &&= ok;
    result.findings = result.findings.concat(findings.map((finding) => ({ file, ...finding })));
    result.files.push({ file, ok, ...rest });
  }
  return result;
}

/** One file that cannot be read does not hide the findings in the others. */
async function judge(core: Core, file: string): Promise<Judgement> {
  const frontEnd = frontEndFor(file);
  const refuse = (rule: string, message: string): Judgement => ({ findings: [{ rule, where: "file", message }] });
  if (!frontEnd) return refuse("file-kind", `Only ${Object.keys(FRONT_ENDS).join(", ")} files can be checked.`);
  try {
    return await frontEnd.check(core, readNamed(core.workspace, file));
  } catch (error) {
    if (!(error instanceof SafeworldError)) throw error;
    return error.findings.length > 0 ? { findings: [...error.findings] } : refuse("file-unreadable", error.message);
  }
}
