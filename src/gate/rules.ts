import { isWithin } from "../util/paths.ts";
import { decision } from "./governance.ts";
import { type Guard, ORDINARY } from "./guards.ts";
import { type Host, hostMatcher, isPrivate, parseHost } from "./hosts.ts";
import { fold, leavesWorkspace, normalPath, PathPattern } from "./paths.ts";
import type { Decision, RuleSpec } from "./types.ts";

const STRICTNESS = { deny: 0, prompt: 1, allow: 2 };
/** Up to this many rules, trying each is faster than looking them up. */
const SHORT_TABLE = 16;
const MAX_PATH_LENGTH = 4096;
const NOT_A_PATH = decision("deny", "outside-workspace", "A path must be relative to the workspace, and stay in it.");
const TOO_LONG = decision("deny", "bad-resource", `A resource may be at most ${MAX_PATH_LENGTH} characters long.`);
const NOT_A_HOST = decision("deny", "bad-resource", "The resource must be a host, such as example.com or [::1]:8080.");
const PRIVATE = decision(
  "deny",
  "private-address",
  "This is a private, loopback or link-local address, which no wildcard covers. Add a rule that names it.",
);

export class Rule {
  readonly spec: RuleSpec;
  readonly decision: Decision;
  readonly #pattern: PathPattern | undefined;
  readonly #foldedPattern: PathPattern | undefined;
  readonly #lifted: PathPattern | undefined;
  #parents: PathPattern[] | undefined;
  #hostMatcher: ((host: Host) => boolean) | undefined;

  constructor(spec: RuleSpec) {
    this.spec = spec;
    this.decision = decision(spec.verdict, spec.rule, spec.reason);
    this.#pattern = spec.glob && new PathPattern(spec.glob);
    this.#foldedPattern = spec.foldedGlob && new PathPattern(spec.foldedGlob);
    this.#lifted = spec.lifted && new PathPattern(spec.lifted);
  }

  coversPath(path: string, folded: string): boolean {
    if (this.#pattern === undefined || this.#pattern.covers(path)) return true;
    return this.#foldedPattern?.covers(folded) ?? false;
  }

  lifts(path: string): boolean {
    return this.#lifted?.covers(path) ?? false;
  }

  leadsThrough(folder: string): boolean {
    this.#parents ??= this.spec.parents?.map((glob) => new PathPattern(glob)) ?? [];
    return this.#parents.some((pattern) => pattern.covers(folder));
  }

  coversHost(host: Host): boolean {
    // A rule on `*` whose resource is a path covers no host.
    this.#hostMatcher ??= hostMatcher(this.spec.resource ?? "*") ?? (() => false);
    return this.#hostMatcher(host);
  }
}

export interface Answers {
  /** When no rule matches. */
  unmatched: Decision;
  /** In place of allow or prompt, when the actor's authority falls short. */
  overruled: Decision | undefined;
}

/** Ties go by id, so that not even the rule that is cited depends on the policy's order. */
function strictestFirst({ decision: a }: Rule, { decision: b }: Rule): number {
  return STRICTNESS[a.verdict] - STRICTNESS[b.verdict] || (a.rule < b.rule ? -1 : Number(a.rule > b.rule));
}

/** The rules for one actor and one action. They stand strictest first, so the first match decides. */
export abstract class Table {
  protected readonly rules: readonly Rule[];
  readonly #unmatched: Decision;
  readonly #overruled: Decision | undefined;

  constructor(rules: readonly Rule[], { unmatched, overruled }: Answers) {
    this.rules = rules.toSorted(strictestFirst);
    this.#unmatched = unmatched;
    this.#overruled = overruled;
  }

  abstract decide(resource: string): Decision;

  bestAnswer(): Decision {
    const blanket = this.rules.find(({ spec }) => !spec.glob && spec.verdict !== "allow");
    return this.settle(blanket ?? this.rules.findLast(({ spec }) => spec.verdict !== "deny"));
  }

  protected settle(rule: Rule | undefined): Decision {
    if (rule === undefined) return this.#unmatched;
    return this.#overruled && rule.decision.verdict !== "deny" ? this.#overruled : rule.decision;
  }
}

export class PathTable extends Table {
  readonly #guard: Guard;
  readonly #restricts: boolean;
  /** For each rule, the one folder that it allows, if any, and its answer. Flat lists stay in the CPU's cache. */
  readonly #folders: (string | undefined)[];
  readonly #answers: Decision[];
  /** The first character of each such folder, which rules most of them out. */
  readonly #initials: number[];
  /** In a long table, the positions of the rules by the folded path that all their matches lie in. */
  readonly #byPlace: Map<string, number[]> | undefined;

  constructor(rules: readonly Rule[], answers: Answers, guard: Guard) {
    super(rules, answers);
    this.#guard = guard;
    this.#restricts = rules.some(({ spec }) => spec.foldedGlob);
    this.#folders = this.rules.map(({ spec }) =>
      spec.glob?.inside && !spec.foldedGlob ? spec.glob.literal : undefined,
    );
    this.#initials = this.#folders.map((folder) => folder?.charCodeAt(0) || 0);
    this.#answers = this.rules.map((rule) => this.settle(rule));
    if (rules.length <= SHORT_TABLE) return;
    this.#byPlace = Map.groupBy(this.rules.keys(), (index) => fold(this.rules[index]?.spec.glob?.literal ?? ""));
  }

  decide(resource: string): Decision {
    if (resource.length > MAX_PATH_LENGTH) return TOO_LONG;
    if (this.#guard.passesOrdinary && ORDINARY.test(resource)) return this.#byRule(resource);
    const path = normalPath(resource);
    if (leavesWorkspace(path)) return NOT_A_PATH;
    const refusal = this.#guard.refusal(path);
    if (refusal && !this.rules.some((rule) => rule.lifts(path))) return refusal;
    return this.#byRule(path);
  }

  #byRule(path: string): Decision {
    if (this.#byPlace) return this.#byNearbyRule(path, this.#byPlace);
    const folders = this.#folders;
    const folded = this.#restricts ? fold(path) : path;
    const initials = this.#initials;
    const initial = path.charCodeAt(0);
    for (let index = 0; index < folders.length; index++) {
      if (initials[index] !== initial && initials[index] !== 0) continue;
      const folder = folders[index];
      const isCovered = folder === undefined ? this.rules[index]?.coversPath(path, folded) : isWithin(path, folder);
      if (isCovered) return this.#answers[index] as Decision;
    }
    return this.whenUnmatched(path);
  }

  #byNearbyRule(path: string, byPlace: Map<string, number[]>): Decision {
    const folded = fold(path);
    let first = this.rules.length;
    for (let end = folded.length; ; end = Math.max(0, folded.lastIndexOf("/", end - 1))) {
      const covering = byPlace.get(folded.slice(0, end))?.find((index) => this.rules[index]?.coversPath(path, folded));
      first = Math.min(first, covering ?? first);
      if (end === 0) return this.#answers[first] ?? this.whenUnmatched(path);
    }
  }

  protected whenUnmatched(_path: string): Decision {
    return this.settle(undefined);
  }
}

/** Permission to write in a folder includes permission to make it, and the folders above it. */
export class NewFolderTable extends PathTable {
  protected override whenUnmatched(path: string): Decision {
    return this.settle(this.rules.findLast((rule) => rule.leadsThrough(path)));
  }
}

export class HostTable extends Table {
  decide(resource: string): Decision {
    const host = parseHost(resource);
    if (!host) return NOT_A_HOST;
    const answer = this.settle(this.rules.find((rule) => rule.coversHost(host)));
    if (answer.verdict === "deny" || !isPrivate(host)) return answer;
    const isNamed = this.rules.some((rule) => rule.spec.resource?.startsWith("*") === false && rule.coversHost(host));
    return isNamed ? answer : PRIVATE;
  }
}

/** For a model, or whatever an embedder names. It may be a path, so a restriction covers every spelling of one. */
export class NameTable extends Table {
  decide(resource: string): Decision {
    if (resource.length > MAX_PATH_LENGTH) return TOO_LONG;
    const name = resource === "" ? "" : normalPath(resource);
    const relative = name.replace(/^(?:\.\.\/|\/)+/, "");
    const [folded, foldedRelative] = [fold(name), fold(relative)];
    const covers = (rule: Rule): boolean =>
      rule.coversPath(name, folded) || (rule.spec.verdict !== "allow" && rule.coversPath(relative, foldedRelative));
    return this.settle(this.rules.find((rule) => rule.spec.resource === "*" || covers(rule)));
  }
}
