import { onTestFinished } from "vitest";
import { createGate } from "../../src/gate/index.ts";
import { O_APPEND, O_CREAT, O_TRUNC, O_WRONLY } from "../../src/protocol/file-calls.ts";
import { DEFAULT_LIMITS } from "../../src/protocol/limits.ts";
import { FolderSource } from "../../src/sandbox/fs/folder-source.ts";
import { openFiles } from "../../src/sandbox/fs/index.ts";
import { digestOf } from "../../src/util/digest.ts";

export const at = (path) => (path.startsWith("/") ? path : `/workspace/${path}`);

/** One run's files on the real folder `root`, behind the real gate. A quota throws an error that names it. */
export function open(root, { rules, limits, replica, mounts } = {}) {
  const gate = createGate(rules && { rules });
  const decide = (action, resource) => gate.check({ actor: "script", action, resource });
  const refusals = [];
  const files = openFiles({
    source: new FolderSource(root),
    replica,
    mounts,
    limits: { ...DEFAULT_LIMITS, ...limits },
    allows: (action, path) => decide(action, path).verdict === "allow",
    isSecret: () => false,
    refusal(action, path) {
      const { verdict, reason } = decide(action, path);
      if (verdict === "allow") return undefined;
      refusals.push(`${action} ${path}`);
      return reason;
    },
    exceed(limit) {
      throw new Error(limit);
    },
  });
  onTestFinished(() => files.close());
  const { calls } = files;
  return {
    ...calls,
    files,
    refusals,
    text: (path) => calls.readFile(at(path), true),
    put: (path, data) => calls.writeFile(at(path), data, O_WRONLY | O_CREAT | O_TRUNC, 0o644),
    append: (path, data) => calls.writeFile(at(path), data, O_WRONLY | O_CREAT | O_APPEND, 0o644),
    move: (from, to) => calls.rename(at(from), at(to)),
    link: (target, path) => calls.symlink(target, at(path)),
    names(path = ".") {
      const listing = calls.readdir(at(path));
      return typeof listing === "string" ? listing.split("/").flatMap((entry) => entry.slice(1) || []) : listing;
    },
    changes: () => Object.fromEntries(files.harvest().changes.map((change) => [change.path, change])),
  };
}

/** Gives a worker's copy of a workbench what a run left, as the host would. */
export function applyTo(replica, { changes, bodies }) {
  const kept = changes.flatMap(({ after }) => after?.parts ?? []).map(({ digest }) => [digest, replica.body(digest)]);
  replica.apply(changes, new Map([...kept, ...bodies.map((bytes) => [digestOf(bytes), Buffer.from(bytes)])]));
}

export const allow = (action, resource) => ({ action, resource, verdict: "allow" });
export const deny = (action, resource) => ({ action, resource, verdict: "deny" });
