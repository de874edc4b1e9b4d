import { decision } from "./governance.ts";
import { type Guard, ORDINARY } from "./guards.ts";
import { hostMatcher, isPrivate, parseHost } from "./hosts.ts";
import { fold, globMatcher, leavesWorkspace, normalPath } from "./paths.ts";
import type { Decision, RuleSpec } from "./types.ts";

/** Decides for one actor and one action. */
export type Decider = (resource: string) => Decision;

/** The rules for one actor and one action, strictest first, so that the first match decides. */
export interface Table {
  rules: readonly Rule[];
  /** The answer when no rule matches. */
  unmatched: Decision;
  /** The answer in place of allow or prompt, when the actor's authority falls short. */
  overruled: Decision | undefined;
}

const MAX_PATH_LENGTH = 4096;
const NOT_A_PATH = decision("deny", "outside-workspace", "A path must be relative to the workspace, and stay in it.");
const TOO_LONG = decision("deny", "bad-resource", `A resource may be at most ${MAX_PATH_LENGTH} characters long.`);
const NOT_A_HOST = decision("deny", "bad-resource", "The resource must be a host, such as example.com or [::1]:8080.");
const PRIVATE = decision(
  "deny",
  "private-address",
  "This is a private, loopback or link-local address, which no wildcard covers. Add a rule that names it.",
);

const always = (): boolean => true;
const never = (): boolean => false;

export class Rule {
  readonly spec: RuleSpec;
  readonly decision: Decision;
  readonly #covers: (path: string) => boolean;
  readonly #coversFolded: ((path: string) => boolean) | undefined;
  #coversHost: ReturnType<typeof hostMatcher>;

  constructor(spec: RuleSpec) {
    this.spec = spec;
    this.decision = decision(spec.verdict, spec.rule, spec.reason);
    this.#covers = spec.glob ? globMatcher(spec.glob) : always;
    this.#coversFolded = spec.foldedGlob && globMatcher(spec.foldedGlob);
  }

  coversPath(path: string): boolean {
    return this.#covers(path) || (this.#coversFolded?.(fold(path)) ?? false);
  }

  get coversHost(): NonNullable<ReturnType<typeof hostMatcher>> {
    this.#coversHost ??= hostMatcher(this.spec.resource ?? "*") ?? never;
    return this.#coversHost;
  }
}

function settle({ unmatched, overruled }: Table, rule: Rule | undefined): Decision {
  if (!rule) return unmatched;
  return overruled && rule.decision.verdict !== "deny" ? overruled : rule.decision;
}

export function bestAnswer(table: Table): Decision {
  const blanket = table.rules.find(({ spec }) => !spec.glob && spec.verdict !== "allow");
  const mildest = table.rules.findLast(({ spec }) => spec.verdict !== "deny");
  return settle(table, blanket ?? mildest);
}

function firstForPath(rules: readonly Rule[], path: string): Rule | undefined {
  for (const rule of rules) if (rule.coversPath(path)) return rule;
  return undefined;
}

export function pathDecider(table: Table, guard: Guard | undefined): Decider {
  const lifting = table.rules.filter(({ spec }) => spec.lift);
  return (resource) => {
    if (resource.length > MAX_PATH_LENGTH) return TOO_LONG;
    const ordinary = ORDINARY.test(resource);
    const path = ordinary ? resource : normalPath(resource);
    if (!ordinary && leavesWorkspace(path)) return NOT_A_PATH;
    const refusal = guard?.(path, ordinary);
    if (refusal && !firstForPath(lifting, path)) return refusal;
    return settle(table, firstForPath(table.rules, path));
  };
}

export function hostDecider(table: Table): Decider {
  const naming = table.rules.filter(({ spec }) => spec.resource?.startsWith("*") === false);
  return (resource) => {
    const host = parseHost(resource);
    if (!host) return NOT_A_HOST;
    const covers = (rule: Rule): boolean => rule.coversHost(host);
    const answer = settle(table, table.rules.find(covers));
    return answer.verdict !== "deny" && isPrivate(host) && !naming.some(covers) ? PRIVATE : answer;
  };
}

/** For a model, or whatever an embedder names. It may be a path, so a restriction covers every spelling of one. */
export function nameDecider(table: Table): Decider {
  return (resource) => {
    if (resource.length > MAX_PATH_LENGTH) return TOO_LONG;
    const name = resource === "" ? "" : normalPath(resource);
    const relative = name.replace(/^(?:\.\.\/|\/)+/, "");
    const covers = (rule: Rule): boolean =>
      rule.spec.resource === "*" ||
      rule.coversPath(name) ||
      (rule.spec.verdict !== "allow" && rule.coversPath(relative));
    return settle(table, table.rules.find(covers));
  };
}
