import { defaultGate } from "../../src/gate/default.ts";
import { Approver } from "../../src/host/prompts.ts";
import { HostFunctions } from "../../src/host/registry.ts";
import { Ledger } from "../../src/ledger/index.ts";
import { openPlans } from "../../src/plans/index.ts";
import { DEFAULT_LIMITS } from "../../src/protocol/limits.ts";
import { folderWorkspace } from "../../src/workspace/folder.ts";

/** The host's half of a runtime. These tests propose changes themselves, so they need no sandbox. */
export function openEnvironment({ root, state, gate, functions, approve, waitMs = 20_000 }) {
  const ledger = new Ledger(state);
  const ignore = () => {};
  const environment = {
    root,
    workspace: folderWorkspace(root),
    state,
    ledger,
    gate: gate ?? defaultGate(),
    logger: { debug: ignore, info: ignore, warn: ignore, error: ignore },
    chosenLimits: { waitMs },
    limits: { ...DEFAULT_LIMITS, waitMs },
    functions: new HostFunctions(functions),
  };
  environment.approver = new Approver(approve, environment.gate, ledger, waitMs, new AbortController().signal);
  return { ...environment, plans: openPlans(environment) };
}
