import { defineConfig } from "vitest/config";

// These suites need a program from outside npm, or minutes, so each has an npm script of its own.
const APART = ["browser", "queue", "install"];
// Files share a process, which loads src/ once. These replace a module, or count the sandboxes of their process.
const ALONE = [
  "test/model/providers.test.ts",
  "test/plans/access.test.ts",
  "test/sandbox/memory-bound.test.ts",
  "test/sandbox/pool.test.ts",
];
const PATIENCE = { testTimeout: 60_000, hookTimeout: 60_000, expect: { poll: { timeout: 20_000 } } };

function project(name: string, options: object) {
  // No test here needs the machine's extra certificates, and every Node that one starts would parse them.
  const env = { NODE_EXTRA_CA_CERTS: "" };
  // More workers than cores, because many tests wait for a timer or a disk.
  return { extends: false, test: { ...PATIENCE, name, env, maxWorkers: "150%", ...options } };
}

const PROJECTS = [
  project("together", {
    include: ["test/**/*.test.ts"],
    exclude: [...ALONE, ...["fixtures", ...APART].map((folder) => `test/${folder}/**`)],
    isolate: false,
    setupFiles: ["test/support/reset.ts"],
  }),
  project("alone", { include: ALONE }),
];

export default defineConfig(({ mode }) => ({
  test: {
    globalSetup: "test/support/build.ts",
    ...(APART.includes(mode)
      ? { ...PATIENCE, include: [`test/${mode}/**/*.test.ts`], maxWorkers: "100%" }
      : { projects: PROJECTS }),
  },
}));
