import { choicesIn, hasWildcard, normalPattern, parentsOf, toGlob } from "./globs.ts";
import { BUILT_IN_ACTIONS, BUILT_IN_ACTORS, UNLISTED_ACTOR } from "./governance.ts";
import { LITERAL_HEADERS, VARIABLE, withoutEndSlashes } from "./http.ts";
import { fold } from "./paths.ts";
import type { Policy, PolicyActor, PolicyCommand, PolicyHost, PolicyRule } from "./schema.ts";
import type { ActorProfile, GateOptions, GateSpec, HttpSpec, NamedCommand, RuleSpec } from "./types.ts";

const WORDING = { allow: "allows", deny: "denies", prompt: "needs a person's approval for" };

function toRuleSpec({ id, actor = "*", action, resource, verdict, reason, lift }: PolicyRule): RuleSpec {
  const what = `${action}${resource === undefined ? "" : ` on ${resource}`}${actor === "*" ? "" : ` by ${actor}`}`;
  const rule = id ?? `${verdict} ${what}`;
  const spec = { actor, action, verdict, rule, reason: reason ?? `The policy ${WORDING[verdict]} ${what}.` };
  if (resource === undefined) return spec;

  // A model's id may hold slashes of its own.
  const pattern = normalPattern(action.startsWith("ai.") ? resource.replace(/\/\*$/, "/**") : resource);
  const glob = toGlob(pattern);
  const lifted = verdict !== "deny" && (lift ?? !hasWildcard(pattern)) ? glob : undefined;
  const parents = verdict !== "deny" && ["fs.write", "fs.*", "*"].includes(action) ? parentsOf(pattern) : undefined;
  if (verdict === "allow") return { ...spec, resource, glob, lifted, parents };
  // A restriction reaches further than a permission: into each folder that it matches, and to other spellings.
  const named = action.startsWith("ai.") ? fromAnyProvider(pattern) : pattern;
  const reach = /(?:^|\/)\*\*$/.test(named) ? named : normalPattern(`${named}/`);
  return { ...spec, resource, glob: toGlob(reach, true), foldedGlob: toGlob(fold(reach), true), lifted, parents };
}

function fromAnyProvider(models: string): string {
  const choices = choicesIn(models).map((model) => (model.includes("/") ? model : `**/${model}`));
  return choices.length > 1 ? `{${choices.join()}}` : choices.join();
}

function toHttpSpec([host, { queries = [], headers = {} }]: [string, PolicyHost]): HttpSpec {
  const spec: HttpSpec = {
    host,
    queries: queries.map((path) => toGlob(normalPattern(withoutEndSlashes(path))) ?? null),
    headers: Object.entries(headers).map(([name, value]) => [name, value.match(VARIABLE) ? value : null]),
  };
  LITERAL_HEADERS.set(spec, { ...headers });
  return spec;
}

function toProfile(name: string, listed: PolicyActor): ActorProfile {
  const base = BUILT_IN_ACTORS.get(name) ?? UNLISTED_ACTOR;
  const { kind = base.kind, posture = base.posture, authority = base.authority } = listed;
  return { kind, posture, authority };
}

/** A pattern makes nobody effectful: it could cover a model. */
function isEffectful(name: string, listed: PolicyActor = {}): boolean {
  const { kind } = toProfile(name, listed);
  return !name.endsWith("*") && (listed.capabilities?.includes("effectful") ?? (kind === "pi" || kind === "human"));
}

function toCommand(given: string | PolicyCommand): NamedCommand {
  const { run, ...settings } = typeof given === "string" ? { run: given } : given;
  return { command: ["/bin/sh", "-c", run], ...settings };
}

/** For a policy in which no error was found. */
export function toSpec(
  { actions = {}, actors = {}, rules = [], http, commit, commands }: Policy,
  options: GateOptions,
): GateSpec {
  const listed = new Map(Object.entries(actors));
  return {
    actions: Object.entries(actions).map(([name, profile]) => [name, { ...BUILT_IN_ACTIONS.get(name), ...profile }]),
    actors: Array.from(listed, ([name, actor]) => [name, toProfile(name, actor)]),
    committers: [...BUILT_IN_ACTORS.keys(), ...listed.keys()].filter((name) => isEffectful(name, listed.get(name))),
    rules: rules.map(toRuleSpec),
    protect: [...(options.protect ?? [])],
    unattended: commit,
    ...(commands && { commands: Object.entries(commands).map(([name, given]) => [name, toCommand(given)]) }),
    ...(http && { http: Object.entries(http).map(toHttpSpec) }),
  };
}
