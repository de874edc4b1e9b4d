import { test } from "vitest";

/** For a test that compares every detail with the Node that runs it. Guests follow Node 24, from which 26 differs. */
export const testOnNode24 = test.runIf(process.version.startsWith("v24."));
