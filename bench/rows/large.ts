// Rows for large plans.
import type { gigabyte, PLANS } from "../large.ts";
import { inChild } from "../measure.ts";
import type { REVIEWS } from "../review.ts";
import { namedTimes, type Row } from "./row.ts";

const STALL_MS = 100;
const PAGE_MS = 1000;

function stalls(plan: keyof typeof PLANS): Row {
  return {
    title: `Longest stall of the host: ${plan}`,
    targets: ["run", "patch", "commit"].map((of) => ({ of, atMost: STALL_MS })),
    measure: namedTimes(() => inChild("large.ts", "stallsMs", [plan])),
  };
}

function page(plan: keyof typeof REVIEWS): Row {
  return {
    title: `The review page: ${plan}`,
    targets: ["open", "last step"].map((of) => ({ of, atMost: PAGE_MS })),
    measure: namedTimes(() => inChild("review.ts", "pageMs", [plan])),
  };
}

export const LARGE: Record<string, Row> = {
  "page-files": page("5,000 edited files"),
  "page-line": page("a line of 3 MB"),
  "stall-text": stalls("200 MB of text"),
  "stall-binary": stalls("200 MB, binary"),
  "stall-new-files": stalls("50,000 new files"),
  "stall-edited-files": stalls("50,000 edited files"),
  gigabyte: {
    title: "Copy 1 GB, append to both, commit and undo",
    targets: [{ of: "memory", atMost: 300 }],
    async *measure() {
      const found = await inChild<Awaited<ReturnType<typeof gigabyte>>>("large.ts", "gigabyte", []);
      yield { name: "memory", value: found.memory, unit: "MB" };
      yield { name: "ledger", value: found.ledger, unit: "MB" };
      yield { name: "time", value: found.time, unit: "ms" };
    },
  },
  appends: {
    title: "381 plans that append 3.8 MB",
    targets: [{ of: "ledger", atMost: 12 }],
    async *measure() {
      yield { name: "ledger", value: await inChild<number>("large.ts", "appendsLedgerMb", []), unit: "MB" };
    },
  },
};
