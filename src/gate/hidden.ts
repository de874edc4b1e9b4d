import { compileGate } from "./compile.ts";
import { fold } from "./paths.ts";
import type { Gate, RuleSpec } from "./types.ts";

/** The same gate, with files of the workspace that hold the host's keys put beyond every guest and every rule. */
export function withHiddenFiles({ spec }: Pick<Gate, "spec">, files: string[]): Gate {
  const reason = "The host reads its own settings from this file, which may hold keys.";
  const rules = files.flatMap((resource) =>
    ["fs.read", "fs.write"].map((action): RuleSpec => {
      const place = { resource, glob: { literal: resource }, foldedGlob: { literal: fold(resource) } };
      return { actor: "*", action, verdict: "deny", rule: "host-settings", reason, ...place };
    }),
  );
  return compileGate({ ...spec, rules: [...spec.rules, ...rules], protect: [...new Set([...spec.protect, ...files])] });
}
