// Rows on what a platform pays for each tenant.
import { inChild, QUICK } from "../measure.ts";
import type { Platform } from "../tenants.ts";
import { contest, faster, type Row } from "./row.ts";

/** How many stay open at once. Ten thousand of secure-exec's would not fit the machine. */
const IDLE: Record<Platform, number> = { safeworld: QUICK ? 1000 : 10_000, "secure-exec": QUICK ? 10 : 50 };
const PLATFORMS = Object.keys(IDLE) as Platform[];

export const TENANTS: Record<string, Row> = {
  "new-tenant": {
    title: "A new tenant's first result",
    targets: [faster("secure-exec", 10), { of: "safeworld", atMost: 5 }],
    measure: contest(PLATFORMS, "ms", (name) => inChild("tenants.ts", "firstResultMs", [name])),
  },
  "idle-tenants": {
    title: `Each idle tenant, of ${IDLE.safeworld.toLocaleString("en")} (secure-exec: of ${IDLE["secure-exec"]})`,
    targets: [{ of: "safeworld", atMost: 1 }],
    measure: contest(PLATFORMS, "MB", (name) => inChild("tenants.ts", "idleMb", [name, IDLE[name]])),
  },
};
