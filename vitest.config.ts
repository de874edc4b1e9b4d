import { defineConfig } from "vitest/config";

// These suites need a program from outside npm, or minutes, so each has an npm script of its own.
const APART = ["browser", "queue", "install"];

export default defineConfig(({ mode }) => ({
  test: {
    include: [APART.includes(mode) ? `test/${mode}/**/*.test.ts` : "test/**/*.test.ts"],
    exclude: ["test/fixtures/**", ...APART.filter((suite) => suite !== mode).map((suite) => `test/${suite}/**`)],
    globalSetup: "test/support/build.ts",
    maxWorkers: "100%",
    testTimeout: 60_000,
    hookTimeout: 60_000,
  },
}));
