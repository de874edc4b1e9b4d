import { defineConfig } from "vitest/config";

// These suites need a program from outside npm, or minutes, so each has an npm script of its own.
const APART: Record<string, string> = {
  browser: "test/browser/**/*.test.ts",
  queue: "test/queue/**/*.test.ts",
  install: "test/install/**/*.test.ts",
  slow: "test/**/*.slow.test.ts",
};
// Files share a process, which loads src/ once. These replace a module, or count the sandboxes of their process.
const ALONE = [
  "test/model/providers.test.ts",
  "test/plans/access.test.ts",
  "test/sandbox/memory-bound.test.ts",
  "test/sandbox/pool.test.ts",
];
const COMMON = { testTimeout: 60_000, hookTimeout: 60_000, expect: { poll: { timeout: 20_000 } }, maxWorkers: "100%" };

function project(name: string, options: object) {
  // No test here needs the machine's extra certificates, and every Node that one starts would parse them.
  return { extends: false, test: { ...COMMON, name, env: { NODE_EXTRA_CA_CERTS: "" }, ...options } };
}

const PROJECTS = [
  project("together", {
    include: ["test/**/*.test.ts"],
    exclude: [...ALONE, ...Object.values(APART), "test/fixtures/**"],
    isolate: false,
    setupFiles: ["test/support/reset.ts"],
  }),
  project("alone", { include: ALONE }),
];

export default defineConfig(({ mode }) => ({
  test: {
    globalSetup: "test/support/build.ts",
    ...(APART[mode] ? { ...COMMON, include: [APART[mode]] } : { projects: PROJECTS }),
  },
}));
