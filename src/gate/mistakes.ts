import { messageOf } from "../protocol/errors.ts";
import { DISGUISES, HEADER_NAME, HEADER_VALUE, HOP_BY_HOP } from "../protocol/http.ts";
import { patternsFor } from "./compile.ts";
import { DELEGATION } from "./delegation.ts";
import { choicesIn, misreadingOf, normalPattern, toGlob } from "./globs.ts";
import { BUILT_IN_ACTIONS, BUILT_IN_ACTORS, NARROWER_ACTIONS } from "./governance.ts";
import { hostMatcher } from "./hosts.ts";
import { VARIABLE } from "./http.ts";
import { leavesWorkspace, normalPath } from "./paths.ts";
import type { Policy, PolicyActor, PolicyHost, PolicyRule } from "./schema.ts";

export interface Mistake {
  rule: string;
  path: readonly PropertyKey[];
  message: string;
  severity?: "warning";
}

const ACTOR_PATTERN = /^(?:[^*]+|[^*]+:\*|\*)$/;
const ACTION_PATTERN = /^(?:[^*\s]+|[^*\s]+\.\*|\*)$/;
const BAD_ACTOR = "must be a name, a namespace such as project:*, or *.";
const OUR_ACTORS = /^(?:(?:script|model|host|person)$|(?:project|workflow):)/i;
/** A URL may hold a list, a leading dot or half an address, but no server has such a name. */
const NO_SERVER = /^\.|[,;$'"()]|^\d+(?:\.\d+){1,2}\.?(?::\d+)?$/;
const NOT_RELATIVE = "must be relative to the workspace, and stay inside it.";
/** What an editor can do to a name, after which a rule matches nothing. */
const EDITOR_DAMAGE: [damage: RegExp, message: string][] = [
  [/\ufffd/, "holds a character that could not be decoded. Save the policy as UTF-8."],
  [/^[\u2018-\u201e].*[\u2018-\u201d]$/, "is in curly quotes, which would be part of the name. Use straight ones."],
];

/** What is wrong in a policy whose shape is right. */
export function* mistakesIn({ actions = {}, actors = {}, rules = [], http = {}, commit }: Policy): Generator<Mistake> {
  for (const name of Object.keys(actions)) {
    if (/^[^*\s]+$/.test(name) && !NARROWER_ACTIONS.has(name)) continue;
    const message = "is not a name that an action can have. Use no space or *; fs.list and fs.mkdir are built in.";
    yield { rule: "policy-action", path: ["actions", name], message };
  }
  for (const [name, actor] of Object.entries(actors)) yield* mistakesInActor(name, actor);

  const declared = ["fs.list", ...BUILT_IN_ACTIONS.keys(), ...Object.keys(actions)];
  const reachable = new Set(declared.flatMap((action) => patternsFor(action, ".")));
  for (const [index, rule] of rules.entries()) yield* mistakesInRule(rule, index, reachable);
  for (const [host, entry] of Object.entries(http)) yield* mistakesInHost(host, entry);

  for (const [index, folder] of (commit?.under ?? []).entries()) {
    const path = ["commit", "under", index];
    if (leavesWorkspace(normalPath(folder))) yield { rule: "policy-scope", path, message: NOT_RELATIVE };
    if (folder.includes("*")) yield { rule: "policy-scope", path, message: "must be a folder, not a glob." };
  }
}

function* mistakesInActor(name: string, { kind, capabilities = [] }: PolicyActor): Generator<Mistake> {
  if (!ACTOR_PATTERN.test(name)) yield { rule: "policy-actor", path: ["actors", name], message: BAD_ACTOR };
  if (kind !== "llm") return;
  if (BUILT_IN_ACTORS.has(name)) {
    const message = `makes a model of '${name}', who commits. A model is never effectful: give it another name.`;
    yield { rule: "no-llm-effectful", path: ["actors", name, "kind"], message };
  }
  const excess = capabilities.filter((capability) => capability !== "inference");
  if (excess.length > 0) {
    const message = `gives a model ${excess.join(", ")}. A model holds inference alone: it proposes, and another commits.`;
    yield { rule: "no-llm-effectful", path: ["actors", name, "capabilities"], message };
  }
}

function* mistakesInRule(rule: PolicyRule, index: number, reachable: ReadonlySet<string>): Generator<Mistake> {
  const at = (key: string, message: string): Mistake => ({
    rule: `policy-${key}`,
    path: ["rules", index, key],
    message,
  });
  if (!ACTOR_PATTERN.test(rule.actor ?? "*")) yield at("actor", BAD_ACTOR);
  const restricts = rule.verdict !== "allow";
  for (const key of restricts ? (["actor", "action", "resource"] as const) : []) {
    for (const [damage, message] of EDITOR_DAMAGE) if (damage.test(rule[key] ?? "")) yield at(key, message);
  }
  const misnamed = restricts && rule.actor && actorProblem(rule.actor);
  if (misnamed) yield at("actor", misnamed);
  if (!ACTION_PATTERN.test(rule.action)) yield at("action", "must be a name, a namespace such as http.*, or *.");
  else if (!reachable.has(rule.action)) {
    const builtIn = [...BUILT_IN_ACTIONS.keys()].join(", ");
    const message = `'${rule.action}' is not declared, so this rule has no effect. Declare it under actions, unless it is a tool of an MCP server, or use one of ${builtIn}.`;
    // Only a server's tool or a workflow's operation can be declared later. Any other unknown name is a typo.
    const isTypo = restricts && /^(?:fs|http|ai)\.|^(?!std:)[^.]*$/i.test(rule.action);
    yield { ...at("action", message), ...(!isTypo && { severity: "warning" }) };
  }
  const problem = resourceProblem(rule);
  if (problem) yield at("resource", problem);
  else if (rule.lift && (rule.verdict === "deny" || !namesAPlace(rule.resource))) {
    yield at("lift", "needs a rule that allows or prompts, with a resource that starts with a named folder.");
  }
}

function* mistakesInHost(host: string, { queries = [], headers = {} }: PolicyHost): Generator<Mistake> {
  const at = (message: string, ...keys: PropertyKey[]): Mistake => ({
    rule: "policy-http",
    path: ["http", host, ...keys],
    message,
  });
  const problem = resourceProblem({ action: "http.get", resource: host, verdict: "allow" });
  if (problem) yield at(problem);
  else if (/^\*+(?::|$)/.test(host) && Object.keys(headers).length > 0) {
    yield at("would be sent to every host. Name the one that they are for.", "headers");
  }
  for (const [index, path] of queries.entries()) {
    const fault = /^\/(?!\/)[^?#]*$/.test(path)
      ? resourceProblem({ action: "fs.read", resource: `.${path}`, verdict: "allow" })
      : "must be a path that starts with /, such as /graphql, with no ? or #.";
    if (fault) yield at(fault, "queries", index);
  }
  for (const [name, value] of Object.entries(headers)) {
    if (!HEADER_NAME.test(name) || DISGUISES.test(name) || HOP_BY_HOP.test(name)) {
      yield at("is not a header that can be added.", "headers", name);
    } else if (!HEADER_VALUE.test(value)) yield at("holds a character that no header may.", "headers", name);
    else if (/\$(?:\{|[A-Z_]{2}\w*$)/.test(value.replace(VARIABLE, ""))) {
      yield at(`must name a variable as in \${API_TOKEN}, with braces and nothing else in them.`, "headers", name);
    }
  }
}

function actorProblem(actor: string): string | undefined {
  if (/[,{]|^\s|\s$/.test(actor) || actor.includes(DELEGATION)) {
    return "must name one actor. Write a rule for each, and name a subagent without its parent.";
  }
  const [ours = ""] = OUR_ACTORS.exec(actor) ?? [];
  return ours === ours.toLowerCase() ? undefined : `must have '${ours}' in lower case, as the host assigns it.`;
}

function namesAPlace(resource = "**"): boolean {
  return Boolean(toGlob(normalPattern(resource))?.literal);
}

function resourceProblem({ action, resource, verdict }: PolicyRule): string | undefined {
  if (resource === undefined) return undefined;
  if (resource.startsWith("!")) return "cannot be negated. Write a rule with verdict: deny.";
  const restricts = verdict !== "allow";
  if (action.startsWith("http.") && (!hostMatcher(resource) || (restricts && NO_SERVER.test(resource)))) {
    return `must be a host, such as api.example.com, *.example.com or 127.0.0.1:8080, not '${resource}'.`;
  }
  if (restricts && action === "*" && /^https?:\/\//i.test(resource)) {
    return "is a URL, which covers no request. Name the host, without its scheme or a path.";
  }
  const misreading = restricts && misreadingOf(resource);
  if (misreading && !action.startsWith("http."))
    return `${misreading} To mean a sign itself, put \\ before it, or write [*] for a star.`;
  const pattern = normalPattern(resource);
  try {
    if ((action.startsWith("fs.") || action === "*") && choicesIn(pattern).some(leavesWorkspace)) return NOT_RELATIVE;
    toGlob(pattern);
    return undefined;
  } catch (error) {
    return `is not a valid glob: ${messageOf(error)}`;
  }
}
