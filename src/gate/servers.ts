import { defaultGrant } from "./default.ts";
import { UNLISTED_ACTOR } from "./governance.ts";
import { withHiddenFiles } from "./hidden.ts";
import type { Gate, GateSpec } from "./types.ts";

/**
 * The gate that also knows the actions of servers' tools. If the policy declares one too, that declaration wins. With
 * no policy, naming a server grants it: its effects only join a plan, which then needs a person. `files` name the
 * servers, and may hold their keys.
 */
export function withServers({ spec }: Gate, actions: GateSpec["actions"], files: string[]): Gate {
  const namespaces = spec.isDefault ? new Set(actions.map(([name]) => name.split(".", 1)[0])) : [];
  const reason = "With no policy, the tools of a server that the host named may be used.";
  const grants = Array.from(namespaces, (server) => defaultGrant(`${server}.*`, reason));
  const actors: GateSpec["actors"] = spec.isDefault
    ? [["*", { ...UNLISTED_ACTOR, authority: "delegated" }]]
    : spec.actors;
  return withHiddenFiles(
    { spec: { ...spec, actions: [...actions, ...spec.actions], actors, rules: [...spec.rules, ...grants] } },
    files,
  );
}
