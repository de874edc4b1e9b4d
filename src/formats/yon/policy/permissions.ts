import { join } from "node:path";
import { patternsFor } from "../../../gate/compile.ts";
import { checkModel, checkStep, explained } from "../../../gate/derived.ts";
import type { Decision } from "../../../gate/types.ts";
import { inWorkspace } from "../../../host/paths.ts";
import { type Model, resolveModel } from "../../../model/index.ts";
import { messageOf } from "../../../protocol/errors.ts";
import type { Core } from "../../../run/core.ts";
import { StepFailure } from "../failure.ts";
import { STANDARD, splitName } from "../operations/index.ts";
import { webAddress, workspacePath } from "../operations/resources.ts";
import type { Args, Need, Operation } from "../operations/types.ts";
import { asText } from "../values.ts";
import { ownNeeds } from "./compile.ts";
import type { OperationRule } from "./rules.ts";

/** A decision on one thing that a step asks for. The resource is undefined while it is not known. */
export interface Judgement extends Decision {
  action: string;
  resource: string | undefined;
}

type Grantor = Pick<Core, "gate" | "workspace">;

export function strictest<D extends Decision>(decisions: D[]): D | undefined {
  const first = (verdict: string): D | undefined => decisions.find((decision) => decision.verdict === verdict);
  return first("deny") ?? first("prompt") ?? decisions[0];
}

export function denial({ action, resource, rule, reason }: Omit<Judgement, "verdict">): StepFailure {
  const code = rule === "private-address" || rule === "outside-workspace" ? "E103" : "E003";
  return new StepFailure(code, `${action}${resource ? ` on ${resource}` : ""} is refused. [${rule}] ${reason}`);
}

/** What one workflow may do: what the host grants, less what its own rules and its callers' take away. */
export class Permissions {
  readonly #core: Grantor;
  readonly #actor: string;
  readonly #model: Model | undefined;
  readonly #restrictions: OperationRule[];
  readonly #singledOut = new Map<string, boolean>();
  readonly #restricting = new Map<string, Decision[]>();

  constructor(core: Grantor, actor: string, model?: Model, restrictions: OperationRule[] = []) {
    this.#core = core;
    this.#actor = actor;
    this.#model = model;
    this.#restrictions = restrictions;
  }

  narrowed(restrictions: OperationRule[]): Permissions {
    return new Permissions(this.#core, this.#actor, this.#model, [...this.#restrictions, ...restrictions]);
  }

  /** One judgement for each of the operation's needs. Before the run, `pending` has the arguments not known yet. */
  judge(operation: Operation, args: Args, pending?: readonly string[]): Judgement[] {
    const own = ownNeeds(operation);
    if (!operation.needs) {
      const decision = strictest([...this.#askAboutOperation(operation.name, ""), ...this.#restrict(operation.name)]);
      return decision && decision.verdict !== "allow" ? [{ ...decision, action: operation.name, resource: "" }] : [];
    }
    return operation.needs.map((need) => {
      const resource = this.#resourceOf(need, args, pending ?? []);
      const ruledAs = own.includes(need) ? operation.name : need.action;
      const decisions = [
        ...this.#askAboutOperation(ruledAs, resource, !pending && need.on?.kind === "path"),
        this.#askAboutNeed(need, resource),
        ...this.#restrict(operation.name),
        ...(need.action === "fs.list" ? [] : this.#restrict(need.action)),
        ...(need.otherwise === "fs.write" ? this.#restrict("fs.", true) : []),
      ];
      return { ...(strictest(decisions) as Decision), action: need.action, resource };
    });
  }

  #resourceOf({ on, resource }: Need, args: Args, pending: readonly string[]): string | undefined {
    if (resource) return pending.length > 0 ? undefined : resource(args);
    if (!on) return "";
    if (on.kind === "model" && this.#model) return this.#model.id;
    if (pending.includes(on.arg)) return undefined;
    const written = asText(args[on.arg] ?? "");
    if (on.kind === "path") return workspacePath(written);
    if (written === "") return undefined;
    try {
      return on.kind === "host" ? webAddress(written).host : resolveModel(written).id;
    } catch (error) {
      throw error instanceof StepFailure ? error : new StepFailure("E107", messageOf(error));
    }
  }

  #askAboutNeed({ action, on, otherwise }: Need, resource: string | undefined): Decision {
    if (on?.kind === "model" && this.#model) return checkModel(this.#core.gate, this.#actor, this.#model.id, true);
    return otherwise && !this.#isSingledOut(action) ? this.#ask(otherwise, undefined) : this.#ask(action, resource);
  }

  /** The decision on `std:NAME`, if the policy names it. The sandbox checks only actions, so this follows links too. */
  #askAboutOperation(name: string, resource: string | undefined, followsLinks = false): Decision[] {
    const { root, hostFiles } = this.#core.workspace;
    const op = `std:${name}`;
    if (!this.#isSingledOut(op)) return [];
    const decision = this.#ask(op, resource);
    if (followsLinks && resource && decision.verdict !== "deny") {
      return [
        decision,
        ...this.#askAboutOperation(name, inWorkspace(root, hostFiles.realPath(join(root, resource))) ?? resource),
      ];
    }
    const domain = op.startsWith("std:http.") ? ` | domain=${resource ?? "HOST"}` : "";
    const reason = `No rule allows ${op} here, or its condition is false. One that would: @RULE op=${op} | action=ALLOW${domain}`;
    return [explained(decision, { reason })];
  }

  /** Whether the policy declares the action. A rule that restricts it counts too: it must not be skipped. */
  #isSingledOut(action: string): boolean {
    let answer = this.#singledOut.get(action);
    if (answer === undefined) {
      const { gate } = this.#core;
      const names = patternsFor(action, ".").filter((name) => name !== "*");
      const isRestricted = gate.spec.rules.some((rule) => rule.verdict !== "allow" && names.includes(rule.action));
      answer = isRestricted || gate.action(action) !== undefined;
      this.#singledOut.set(action, answer);
    }
    return answer;
  }

  #ask(action: string, resource: string | undefined): Decision {
    return checkStep(this.#core.gate, { actor: this.#actor, action, resource });
  }

  /**
   * The workflow's own rules on `name`, or on anything that starts with it. A host function can be called in any
   * namespace, so there the namespace does not count.
   */
  #restrict(name: string, isPrefix = false): Decision[] {
    let decisions = this.#restricting.get(name);
    if (!decisions) {
      const found = this.#restrictions.filter(({ pattern }) => {
        const ruled = splitName(pattern);
        if (pattern !== "*" && ruled.namespace !== "std" && (isPrefix || STANDARD.has(name))) return false;
        if (isPrefix && ruled.name.startsWith(name)) return true;
        return ruled.name.endsWith("*") ? name.startsWith(ruled.name.slice(0, -1)) : name === ruled.name;
      });
      const worst = strictest(
        found.map(({ id, verdict, reason = "The workflow's own rule says so." }) => ({ verdict, rule: id, reason })),
      );
      decisions = worst ? [worst] : [];
      this.#restricting.set(name, decisions);
    }
    return decisions;
  }
}
