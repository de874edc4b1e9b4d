import { createGate, type Policy, type PolicyRule } from "../../../gate/index.ts";
import { SafeworldError } from "../../../protocol/errors.ts";
import { isError } from "../../../protocol/findings.ts";
import { STANDARD, splitName } from "../operations/index.ts";
import type { Need, Operation } from "../operations/types.ts";
import type { Tree } from "../parse/tree.ts";
import { quote, type Report } from "../report.ts";
import { readRecords } from "../validate/index.ts";
import type { ResourceKind } from "./conditions.ts";
import { covers, type OperationRule, readRule } from "./rules.ts";

/*
 * The gate knows actions, and several operations share one: `std:fs.delete` comes down to `fs.write`. So each rule
 * becomes a rule on the action, which the sandbox and the commit enforce, and one on an action named for the operation,
 * which the runner asks about too. Only workflows are held to the second, so only they get a grant that relies on it.
 */

const WORKFLOWS = "workflow:*";
const SHELL = "std:sys.shell";

/** An operation as rules see it. */
interface Subject {
  op: string;
  /** What its own rules grant. A download's write takes a rule of its own. */
  actions: string[];
  kind: ResourceKind | undefined;
  /** A rule on it is a rule on its whole action: true of `std:fs.write`, and not of `std:fs.delete`. */
  ownsAction: boolean;
  /** Allowed with no rule: it is pure, or the caller grants it by naming a model. */
  isFree: boolean;
}

/** A rule, and one operation that it covers. An undefined resource is any. */
interface RuleMatch {
  rule: OperationRule;
  subject: Subject;
  resources: (string | undefined)[];
}

/** The needs that a rule on the operation grants: those on its first kind of resource, so not a download's write. */
export function ownNeeds({ needs = [] }: Operation): Need[] {
  return needs.filter(({ on }) => on?.kind === needs[0]?.on?.kind);
}

export function compilePolicy(tree: Tree, report: Report): Policy {
  const readers = readRecords(tree, report);
  for (const reader of readers.filter(({ record }) => record.tag === "CHECK" || record.tag === "STEP")) {
    reader.unsupported(undefined, `A policy does not enforce @${reader.record.tag}. Write a @RULE with an op.`);
  }
  const rules = readers.flatMap((reader) => readRule(reader, report) ?? []);
  const subjects = subjectsOf(rules, report);
  const matches = rules.flatMap((rule) => matchesOf(rule, subjects, report));
  settleDomains(matches, report);
  checkShell(matches, report);

  const narrowed = new Set(
    matches.flatMap(({ rule, subject }) => (rule.verdict === "allow" || subject.ownsAction ? [] : subject.actions)),
  );
  if (narrowed.has("fs.list")) narrowed.add("fs.read");
  const translated = matches.flatMap((match) => {
    const gateRules = translate(match, narrowed);
    checkPatterns(match.rule, gateRules, report);
    return gateRules;
  });
  const limited = new Set(matches.filter(limitsFreeUse).map(({ subject }) => subject));
  const free = subjects.filter((subject) => subject.isFree && !limited.has(subject));
  return {
    actions: Object.fromEntries(subjects.flatMap(declarationsOf)),
    // Enough to propose a request that changes something. Committing it still takes a person.
    actors: { [WORKFLOWS]: { authority: "delegated" } },
    rules: [...translated, ...free.map(({ op }): PolicyRule => ({ action: op, verdict: "allow" }))],
  };
}

/** The standard operations, and the host functions that a rule names by their action. */
function subjectsOf(rules: OperationRule[], report: Report): Subject[] {
  const standard = Array.from(STANDARD.values(), (operation): Subject => {
    const actions = [...new Set(ownNeeds(operation).map(({ action }) => action))];
    const { name, needs } = operation;
    const ownsAction = actions[0] === name && name !== "fs.list";
    const isFree = operation.class === "SAFE" || name === "ai.prompt";
    return { op: `std:${name}`, actions, kind: needs?.[0]?.on?.kind, ownsAction, isFree };
  });
  const known = new Set(standard.map(({ op }) => op));
  const functions = rules.flatMap(({ pattern: op, place }): Subject[] => {
    if (op.endsWith("*") || known.has(op)) return [];
    known.add(op);
    const { namespace, name } = splitName(op);
    if (STANDARD.has(name)) report.error("E001", place, `${quote(op)} is not an operation. Write std:${name}.`);
    else if (namespace === "std")
      report.warn(place, `${quote(op)} is not standard, so it is taken for a host function.`);
    return [{ op, actions: [name], kind: "resource", ownsAction: true, isFree: false }];
  });
  return [...standard, ...functions];
}

function declarationsOf({ op, actions: [action], kind }: Subject): [string, NonNullable<Policy["actions"]>[string]][] {
  // A YON policy cannot say what a host function does, so it counts as irreversible.
  if (action && kind === "resource") return [[action, { risk: 2, reversibility: "irreversible" }]];
  return [op, ...(action && !kind ? [action] : [])].map((name) => [name, { risk: 1 }]);
}

function matchesOf(rule: OperationRule, subjects: Subject[], report: Report): RuleMatch[] {
  const { condition, verdict, place, pattern } = rule;
  const covered = subjects.filter(({ op }) => covers(rule, op));
  const testable = covered.filter(({ kind }) => !condition?.kind || condition.kind === kind);
  if (covered.length === 0) {
    report.warn(place, `${quote(pattern)} covers no operation. A host function needs a rule that names its action.`);
  } else if (testable.length === 0) {
    report.error("E001", place, `The condition cannot be evaluated: ${quote(pattern)} has no ${condition?.kind}.`);
  }
  // In the format a DENY refuses whatever its condition, so one that never holds is not taken to lift it.
  const patterns = verdict === "deny" && !condition?.kind ? undefined : condition?.patterns;
  return testable.map((subject) => ({ rule, subject, resources: patterns ?? [undefined] }));
}

/** Without a domain, an ALLOW grants no network, and a PROMPT asks about the domains that other rules allow. */
function settleDomains(matches: RuleMatch[], report: Report): void {
  const network = matches.filter(({ rule, subject }) => subject.kind === "host" && rule.verdict !== "deny");
  const { named = [], unnamed = [] } = Object.groupBy(network, ({ rule }) => (rule.condition ? "named" : "unnamed"));
  for (const match of unnamed) {
    const others = named.filter(({ subject }) => subject === match.subject && match.rule.verdict === "prompt");
    match.resources = others.flatMap(({ resources }) => resources);
  }
  for (const rule of new Set(unnamed.map((match) => match.rule))) {
    if (
      !rule.pattern.startsWith("std:http.") ||
      unnamed.some((match) => match.rule === rule && match.resources.length > 0)
    )
      continue;
    report.warn(rule.place, "A network operation needs a domain, so this rule grants nothing. Add domain=example.com.");
  }
}

/** The shell is held only to the actions, so it would turn a narrow grant into a broad one. */
function checkShell(matches: RuleMatch[], report: Report): void {
  const granted = matches.filter(({ rule, resources }) => rule.verdict !== "deny" && resources.length > 0);
  if (!granted.some(({ subject }) => subject.op === SHELL)) return;
  for (const action of ["fs.read", "fs.write"]) {
    const broad = new Set(
      granted.flatMap(({ subject, resources }) => (subject.op === `std:${action}` ? resources : [])),
    );
    for (const { rule, subject, resources } of granted.filter((match) => match.subject.actions.includes(action))) {
      if (broad.has(undefined) || resources.every((resource) => broad.has(resource))) continue;
      const message = `With ${SHELL}, granting ${subject.op} grants all of std:${action} on the same paths. Say so in a rule, or drop one.`;
      report.error("E001", rule.place, message);
    }
  }
}

function limitsFreeUse({ rule }: RuleMatch): boolean {
  return rule.verdict === "allow" && Boolean(rule.condition?.kind ?? (rule.condition && !rule.pattern.endsWith("*")));
}

function translate({ rule, subject, resources }: RuleMatch, narrowed: Set<string>): PolicyRule[] {
  const { id, verdict, reason } = rule;
  const { op, actions, kind, ownsAction } = subject;
  return resources.flatMap((resource) => {
    const on = (action: string, changes: Partial<PolicyRule> = {}): PolicyRule => ({
      id,
      action,
      resource,
      verdict,
      reason,
      ...changes,
    });
    const rules = actions.flatMap((action) => {
      const actor = verdict !== "deny" && (!ownsAction || narrowed.has(action)) ? WORKFLOWS : undefined;
      // A rule that protects a place holds for the whole action: only the sandbox sees links and what a folder holds.
      if (ownsAction || resource !== undefined) return on(action, { actor });
      return verdict === "deny" ? [] : on(action, { actor, verdict: "allow" });
    });
    if (kind !== "resource") rules.push(...spellings(resource, kind).map((each) => on(op, { resource: each })));
    if (kind === "path" && !ownsAction && resource === undefined && verdict !== "allow") rules.push(on(SHELL));
    if (op === "std:workflow.call" && verdict !== "deny") {
      rules.push(on("fs.read", { actor: WORKFLOWS, resource: "**/*.yon", verdict: "allow" }));
    }
    return rules;
  });
}

/** An operation's own action is matched as a glob, which knows nothing of ports or letter case. */
function spellings(resource: string | undefined, kind: ResourceKind | undefined): (string | undefined)[] {
  if (resource === undefined) return [undefined];
  if (kind === "model") return [resource.replace(/\/\*$/, "/**")];
  if (kind !== "host") return [resource];
  const host = resource.toLowerCase().replace(/:(?:80|443)$/, "");
  return [host, `${host}:*`];
}

/** The gate judges the patterns, and the finding points at the line that holds them. */
function checkPatterns(rule: OperationRule, rules: PolicyRule[], report: Report): void {
  if (!rule.condition || report.broken) return;
  try {
    createGate({ rules });
  } catch (error) {
    if (!(error instanceof SafeworldError)) throw error;
    report.error("E001", rule.place, `The condition cannot be evaluated: ${error.findings.find(isError)?.message}`);
  }
}
