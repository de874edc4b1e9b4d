import type { Environment } from "../host/environment.ts";
import type { DiscardOptions, Plans } from "./types.ts";

export type * from "./types.ts";

/** Each method loads its own code, so that a run which only makes a plan pays for none of it. */
export function openPlans(environment: Environment, closing?: AbortSignal): Plans {
  return {
    plans: async (options) => (await import("./show.ts")).list(environment, options),
    show: async (id) => (await import("./show.ts")).show(environment, id),
    diffs: async (id, options) => (await import("./diff/diffs.ts")).diffs(environment, id, options),
    versions: async (id, n) => (await import("./diff/diffs.ts")).versions(environment, id, n),
    patch: async (id) => (await import("./diff/patch.ts")).patch(environment, id),
    reject: async (id, numbers, options) => (await import("./reject.ts")).reject(environment, id, numbers, options),
    discard: (async (ids: string | readonly string[], options?: DiscardOptions) => {
      const discarded = await (await import("./discard.ts")).discard(environment, [ids].flat(), options);
      return typeof ids === "string" ? discarded[0] : discarded;
    }) as Plans["discard"],
    rebase: async (id, options) => (await import("./rebase.ts")).rebase(environment, id, options?.actor),
    async try(id, options) {
      const signal = AbortSignal.any([closing, options.signal].filter((one) => one !== undefined));
      return (await import("./try/try.ts")).tryPlan(environment, id, { ...options, signal });
    },
    revalidate: async (id, options) => (await import("./commit.ts")).revalidate(environment, id, options?.quiet),
    mayCommit: async (id, options) => (await import("./commit.ts")).mayCommit(environment, id, options),
    commit: async (id, options) => (await import("./commit.ts")).commit(environment, id, options),
    undo: async (id, options) => (await import("./undo.ts")).undo(environment, id, options),
    log: async (filter) => (await import("./history.ts")).log(environment, filter),
    prune: async (options) => (await import("./history.ts")).prune(environment, options),
    recover: async () =>
      environment.ledger.commits.hasJournal() ? (await import("./recovery.ts")).recover(environment) : [],
  };
}
