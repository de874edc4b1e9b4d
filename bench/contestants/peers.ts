// Each peer keeps whatever its documentation lets it keep between runs, short of the globals.
// Limits are raised where a default would refuse a workload.
import fs from "node:fs";
import path from "node:path";
import { outputFile } from "../measure.ts";
import { bareBody, type Open, printedAnswer, printingModule, textOnDisk } from "./contestant.ts";

const MEMORY_MB = 256;
const WORKSPACE = "/workspace";

export const run: Open = async () => {
  const { createRunner, setMaxWorkers } = await import("run");
  // It refuses runs beyond this cap, and a burst that comes near it makes it discard its warm workers.
  setMaxWorkers(32);
  // Its console writes straight to the process's standard output.
  const output = fs.openSync(outputFile(), "r");
  const runner = createRunner({ limits: { maxConsoleOutputBytes: 2 ** 24 } });
  return {
    async run(script) {
      const result = await runner.run({ source: bareBody(script) });
      if (result.status !== "completed") throw new Error(result.status);
      return { value: result.value, stdout: fs.readFileSync(output, "utf8") };
    },
  };
};

export const codeMode: Open = async () => {
  const { CodeModeUtcpClient } = await import("@utcp/code-mode");
  const client = await CodeModeUtcpClient.create();
  return {
    async run(script) {
      const { result, logs } = await client.callToolChain(bareBody(script));
      if (result === null) throw new Error(logs.at(-1));
      return { value: result, stdout: `${logs.join("\n")}\n` };
    },
  };
};

/** On the caller's thread, with a new context in one runtime. It has no console but the one that it is lent. */
export const quickJs: Open = async (_, cleanup) => {
  const { getQuickJS } = await import("quickjs-emscripten");
  const runtime = cleanup.use((await getQuickJS()).newRuntime());
  return {
    async run(script) {
      using context = runtime.newContext();
      using result = context.unwrapResult(
        context.evalCode(`
          let stdout = "";
          const console = { log: (...parts) => { stdout += parts.join(" ") + "\\n"; } };
          ({ value: (() => {${bareBody(script)}})(), stdout })`),
      );
      return context.dump(result);
    },
  };
};

export const justBash: Open = async ({ root }) => {
  const { Bash } = await import("just-bash");
  const files = fs
    .readdirSync(root, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => path.join(entry.parentPath, entry.name));
  const bash = new Bash({
    javascript: true,
    cwd: WORKSPACE,
    files: Object.fromEntries(files.map((file) => [file.replace(root, WORKSPACE), fs.readFileSync(file)])),
    executionLimits: { maxJsBridgeRequests: 1_000_000 },
  });
  return {
    async run(script) {
      const args = ["-m", ...(script.typescript ? ["--strip-types"] : []), "-c", printingModule(script)];
      const { stdout, stderr, exitCode } = await bash.exec("js-exec", { args });
      if (exitCode !== 0) throw new Error(stderr);
      return printedAnswer(stdout);
    },
    written: async (names) => (await Promise.all(names.map((name) => bash.readFile(name)))).join(""),
  };
};

/** One VM. Resetting a context is its quickest way to fresh globals. */
export const secureExec: Open = async ({ root }, cleanup) => {
  const { createVm, hostDirMount, shutdown } = await import("secure-exec");
  cleanup.defer(shutdown);
  const { uid, gid } = fs.statSync(root);
  const vm = cleanup.use(
    await createVm({
      defaultSoftware: false,
      user: { uid, gid },
      mounts: [hostDirMount(WORKSPACE, root, { readOnly: false })],
      limits: { jsRuntime: { v8HeapLimitMb: MEMORY_MB } },
    }),
  );
  const idle: Awaited<ReturnType<typeof vm.createContext>>[] = [];
  return {
    async run(script) {
      const context = idle.pop() ?? (await vm.createContext());
      await context.reset();
      const options = { contextId: context.contextId, output: { capture: "all" } } as const;
      // Its TypeScript has no top-level await.
      const result = await (script.typescript
        ? vm.typescript.execute(`console.log("answer: " + (() => {${bareBody(script)}})())`, options)
        : vm.javascript.execute(printingModule(script), options));
      idle.push(context);
      if (result.outcome !== "succeeded") throw new Error(result.stderr || result.error.message);
      return printedAnswer(result.stdout ?? "");
    },
    written: async (files) => textOnDisk(root, files),
  };
};
