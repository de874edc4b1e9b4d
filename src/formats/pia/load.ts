import path from "node:path";
import { overlaid } from "../../host/limits.ts";
import type { Source } from "../../host/source.ts";
import type { Failure } from "../../protocol/errors.ts";
import type { Limits } from "../../protocol/limits.ts";
import type { Core } from "../../run/core.ts";
import { withoutFullStop } from "../../util/words.ts";
import { actorFor } from "../identity.ts";
import type { Declaration } from "./declaration.ts";
import { type FunctionOutcome, narrowed, runFunctions } from "./functions.ts";
import { judge } from "./judge.ts";
import { type AgentModule, findModule } from "./module.ts";
import { finding, listOf, type PiaFinding } from "./validator.ts";

const OUTAGES = new Set(["ABORTED", "BUSY", "SANDBOX_UNAVAILABLE"]);
/** The first load of a module compiles it, which a tight `timeoutMs` does not allow for. */
const LEAST_LOAD_MS = 2000;

/** An admitted file, with all that its ticks need. */
export interface Admitted {
  file: string;
  actor: string;
  declaration: Declaration;
  module: AgentModule | undefined;
  limits: Limits;
}

export interface Loaded {
  /** Undefined exactly when there are findings. */
  admitted: Admitted | undefined;
  findings: PiaFinding[];
  module: AgentModule | undefined;
  /** The sandbox could not load the module just now, so the findings on its functions may be wrong. */
  outage: Failure | undefined;
}

export interface HostChoices {
  actor?: string;
  env?: Record<string, string>;
  limits?: Partial<Limits>;
  signal?: AbortSignal;
}

/** Judges a file, and asks an isolate whether the functions that it names exist. */
export async function loadPia(core: Core, source: Source, host: HostChoices = {}): Promise<Loaded> {
  const { declaration, findings, uses, name, limits: own } = judge(source.text);
  const actor = host.actor ?? actorFor(core.workspace, source.path, name);
  const limits = narrowed(overlaid(core.chosenLimits, host.limits), own);
  const module = uses.length > 0 ? findModule(core.workspace, source.path) : undefined;
  const { error, reply } = module ? await inspect(core, module, { ...host, actor, limits }) : {};
  const exported = reply?.functions ?? [];

  for (const { clause, place, findingIndex } of uses.toReversed()) {
    const name = exportNamed(clause.name, exported);
    if (name !== undefined) clause.name = name;
    else {
      const problem = `names the function '${clause.name}', but ${whyMissing(source, module, error, exported)}`;
      findings.splice(findingIndex, 0, finding("pia-undeclared-closure", place.where, problem, place.line));
    }
  }
  const admitted = declaration && { file: source.path, actor, declaration, module, limits };
  const outage = error && OUTAGES.has(error.code) ? error : undefined;
  return { admitted: findings.length === 0 ? admitted : undefined, findings, module, outage };
}

/** Loads the module for its exports. Whatever its top level writes is dropped, and it may call no host function. */
function inspect(
  core: Core,
  module: AgentModule,
  host: HostChoices & Pick<Admitted, "actor" | "limits">,
): Promise<FunctionOutcome> {
  const { actor, env, signal } = host;
  const limits = { ...host.limits, timeoutMs: Math.max(host.limits.timeoutMs, LEAST_LOAD_MS), hostCalls: 0 };
  return runFunctions(core.startTask({ actor, limits, signal }), { disposable: true, env, module, job: { facts: [] } });
}

/** The format's names ignore letter case, and JavaScript's do not. */
function exportNamed(name: string, exported: string[]): string | undefined {
  const alike = exported.filter((each) => each.toLowerCase() === name.toLowerCase());
  return alike.length === 1 ? alike[0] : alike.find((each) => each === name);
}

function whyMissing(
  source: Source,
  module: AgentModule | undefined,
  error: Failure | null | undefined,
  exported: string[],
): string {
  const stem = path.parse(source.path).name;
  if (!module) return `there is no ${stem}.ts or ${stem}.js beside the file.`;
  if (error) return `${module.name} does not load (${withoutFullStop(error.message)}).`;
  const advice = exported.length === 0 ? "Export it." : `Export it, or name ${listOf(exported.slice(0, 10))}.`;
  return `${module.name} exports none of that name. ${advice}`;
}
