import path from "node:path";
import { withLimits } from "../../core/limits.ts";
import type { Source } from "../../core/source.ts";
import type { Core } from "../../core/types.ts";
import { Workbench } from "../../core/workbench.ts";
import type { Limits } from "../../protocol/limits.ts";
import { actorFor } from "../identity.ts";
import { finding, listOf, type PiaFinding } from "./court.ts";
import type { Declaration } from "./declaration.ts";
import { narrowed, runFunctions } from "./functions.ts";
import { judge } from "./judge.ts";
import { type AgentModule, findModule } from "./module.ts";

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
  const actor = host.actor ?? actorFor(core.root, source.path, name);
  const limits = narrowed(withLimits(core.limits, host.limits), own);
  const module = uses.length > 0 ? findModule(core.root, source.path) : undefined;
  const stem = path.parse(source.path).name;
  const exported = module
    ? await functionsOf(core, module, { ...host, actor, limits })
    : `there is no ${stem}.ts or ${stem}.js beside the file.`;

  for (const { clause, place, turn } of uses.toReversed()) {
    const name = typeof exported === "string" ? undefined : spelling(clause.name, exported);
    if (name !== undefined) clause.name = name;
    else {
      const problem = `names the function '${clause.name}', but ${absence(exported, module)}`;
      findings.splice(turn, 0, finding("pia-undeclared-closure", place.where, problem, place.line));
    }
  }
  const admitted = declaration && { file: source.path, actor, declaration, module, limits };
  return { admitted: findings.length === 0 ? admitted : undefined, findings, module };
}

/** The names, or why they cannot be had. Whatever the module's top level writes is dropped, and it may call nobody. */
async function functionsOf(
  core: Core,
  module: AgentModule,
  host: HostChoices & { actor: string },
): Promise<string[] | string> {
  const { actor, env, signal } = host;
  const workbench = new Workbench(core, { actor, title: module.name });
  const limits = { ...host.limits, hostCalls: 0 };
  const run = { actor, workbench, disposable: true, env, limits, signal, module, job: { facts: [] } };
  const { reply, error } = await runFunctions(core, run);
  return error ? `${module.name} does not load (${error.message.replace(/\.$/, "")}).` : (reply?.functions ?? []);
}

/** The format's names ignore letter case, and JavaScript's do not. */
function spelling(name: string, exported: string[]): string | undefined {
  const alike = exported.filter((each) => each.toLowerCase() === name.toLowerCase());
  return alike.length === 1 ? alike[0] : alike.find((each) => each === name);
}

function absence(exported: string[] | string, module: AgentModule | undefined): string {
  if (typeof exported === "string") return exported;
  const advice = exported.length === 0 ? "Export it." : `Export it, or name ${listOf(exported.slice(0, 10))}.`;
  return `${module?.name} exports none of that name. ${advice}`;
}
