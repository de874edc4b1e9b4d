import assert from "node:assert/strict";
import type { Request } from "../src/gate/types.ts";
import { QUICK } from "./measure.ts";
import { library } from "./product.ts";

/** One rule: this actor may do this to all that is in this folder. */
interface Grant {
  actor: string;
  action: string;
  folder: string;
}

type Check = (request: Required<Request>) => boolean;

interface GateWorkload {
  name: string;
  /** Half are allowed, and no two have the same path. */
  requests: Required<Request>[];
  /** Each has been seen to give the right answer to every request. None keeps answers. */
  contenders: Record<string, Check>;
}

/** Too many for any cache of answers, or for the processor to learn their order. */
const REQUESTS = 65_536;
/** casbin and Cedar take up to a millisecond for a check, so they get only the first of the paths. */
const REQUESTS_FOR_SLOW = 1000;
const SLOW = ["casbin", "cedar"];
const FOLDERS = ["data", "reports", "src/app", "docs", "logs"];
const FILES = ["notes.md", "2026/q3/summary.csv", "lib/index.ts", "Invoice.json"];

function pick<Item>(items: readonly Item[], index: number): Item {
  return items[index % items.length] as Item;
}

function grantsFor(actors: number): Grant[] {
  return Array.from({ length: actors * 10 }, (_, index) => ({
    actor: `agent${Math.floor(index / 10)}`,
    action: pick(["fs.read", "fs.write"], index),
    folder: `${pick(FOLDERS, index)}${index}`,
  }));
}

function requestsFor(grants: Grant[], length: number): Required<Request>[] {
  const requests = Array.from({ length }, (_, index) => {
    const { actor, action, folder } = pick(grants, Math.floor(index / 2) * 7919);
    const resource = `${folder}${index % 2 === 0 ? "" : "-old"}/${index}-${pick(FILES, Math.floor(index / 2))}`;
    return { actor, action, resource };
  });
  // Real paths arrive as flat strings, and not as the ropes that a template builds.
  return JSON.parse(JSON.stringify(requests));
}

async function safeworld(grants: Grant[]): Promise<Check> {
  const { createGate } = await library();
  const gate = createGate({
    rules: grants.map(({ actor, action, folder }) => ({ actor, action, resource: `${folder}/**`, verdict: "allow" })),
  });
  return (request) => gate.check(request).verdict === "allow";
}

/** One ability for each actor, as CASL's guide advises, with the subject's type given by a function. */
async function casl(grants: Grant[]): Promise<Check> {
  const { createMongoAbility } = await import("@casl/ability");
  const abilities = new Map(
    Array.from(
      Map.groupBy(grants, ({ actor }) => actor),
      ([actor, own]) => {
        const rules = own.map(({ action, folder }) => ({
          action,
          subject: "File",
          conditions: { resource: { $regex: new RegExp(`^${folder}/`) } },
        }));
        return [actor, createMongoAbility(rules, { detectSubjectType: () => "File" })];
      },
    ),
  );
  return (request) => abilities.get(request.actor)?.can(request.action, request) ?? false;
}

async function casbin(grants: Grant[]): Promise<Check> {
  const { newEnforcer, newModelFromString } = await import("casbin");
  const enforcer = await newEnforcer(
    newModelFromString(`
      [request_definition]
      r = sub, act, obj
      [policy_definition]
      p = sub, act, obj
      [policy_effect]
      e = some(where (p.eft == allow))
      [matchers]
      m = r.sub == p.sub && r.act == p.act && keyMatch(r.obj, p.obj)`),
  );
  await enforcer.addPolicies(grants.map(({ actor, action, folder }) => [actor, action, `${folder}/*`]));
  return ({ actor, action, resource }) => enforcer.enforceSync(actor, action, resource);
}

async function cedar(grants: Grant[]): Promise<Check> {
  const { preparsePolicySet, statefulIsAuthorized } = await import("@cedar-policy/cedar-wasm/nodejs");
  const policies = grants.map(
    ({ actor, action, folder }) =>
      `permit(principal == Actor::"${actor}", action == Action::"${action}", resource)
       when { context.path like "${folder}/*" };`,
  );
  const preparsedPolicySetId = `${grants.length} rules`;
  preparsePolicySet(preparsedPolicySetId, { staticPolicies: policies.join("\n") });
  return ({ actor, action, resource }) => {
    const answer = statefulIsAuthorized({
      principal: { type: "Actor", id: actor },
      action: { type: "Action", id: action },
      resource: { type: "File", id: "any" },
      context: { path: resource },
      entities: [],
      preparsedPolicySetId,
    });
    return answer.type === "success" && answer.response.decision === "allow";
  };
}

const CONTENDERS = { safeworld, casl, casbin, cedar };

/** Ten rules for each actor. Call `installPeers` and `build` first. */
export async function gateWorkload(actors: number, names: (keyof typeof CONTENDERS)[]): Promise<GateWorkload> {
  const grants = grantsFor(actors);
  const requests = requestsFor(grants, names.some((name) => SLOW.includes(name)) ? REQUESTS_FOR_SLOW : REQUESTS);
  const expected = requests.map((_, index) => index % 2 === 0);
  const contenders: GateWorkload["contenders"] = {};
  for (const name of names) {
    const check = await CONTENDERS[name](grants);
    assert.deepEqual(requests.map(check), expected, `${name} gives a wrong answer`);
    contenders[name] = check;
  }
  return { name: `Gate check, ${grants.length} rules`, requests, contenders };
}

/** Nanoseconds a check, for each contender. They take turns and the best pass counts, since noise only ever adds. */
export function timeGate({ requests, contenders }: GateWorkload, durationMs: number): Record<string, number> {
  const best: Record<string, number> = {};
  const end = performance.now() + durationMs;
  while (performance.now() < end) {
    for (const [name, check] of Object.entries(contenders)) {
      const turnEnd = performance.now() + 20;
      do best[name] = Math.min(best[name] ?? Number.POSITIVE_INFINITY, timePass(requests, check));
      while (performance.now() < turnEnd);
    }
  }
  return best;
}

export async function checkNs(actors: number, name: keyof typeof CONTENDERS): Promise<number | undefined> {
  return timeGate(await gateWorkload(actors, [name]), QUICK ? 200 : 1000)[name];
}

function timePass(requests: GateWorkload["requests"], check: Check): number {
  let allowed = 0;
  const start = performance.now();
  for (const request of requests) if (check(request)) allowed++;
  const elapsedMs = performance.now() - start;
  assert.equal(allowed, requests.length / 2);
  return (elapsedMs * 1e6) / requests.length;
}
