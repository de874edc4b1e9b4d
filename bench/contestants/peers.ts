// Each peer keeps whatever its documentation lets it keep between runs, short of the globals.
// Limits are raised where a default would refuse a workload.
import path from "node:path";
import { bareBody, filesUnder, type Open, printedAnswer, printingModule } from "./contestant.ts";

const MEMORY_MB = 256;
const WORKSPACE = "/workspace";

export const run: Open = async () => {
  const { createRunner, setMaxWorkers } = await import("run");
  // It refuses runs beyond its workers, where others queue them.
  setMaxWorkers(8);
  // Its console goes to the host's standard output, with no way to capture it.
  let stdout = "";
  process.stdout.write = (text) => {
    stdout += text;
    return true;
  };
  const runner = createRunner({ limits: { maxConsoleOutputBytes: 2 ** 24 } });
  return {
    async run(script) {
      stdout = "";
      const result = await runner.run({ source: bareBody(script) });
      if (result.status !== "completed") throw new Error(result.status);
      return { value: result.value, stdout };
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
  const bash = new Bash({
    javascript: true,
    cwd: WORKSPACE,
    files: Object.fromEntries(filesUnder(root).map(([name, bytes]) => [`${WORKSPACE}/${name}`, bytes])),
    executionLimits: { maxJsBridgeRequests: 1_000_000 },
  });
  return {
    async run(script) {
      const args = ["-m", ...(script.typescript ? ["--strip-types"] : []), "-c", printingModule(script)];
      const { stdout, stderr, exitCode } = await bash.exec("js-exec", { args });
      if (exitCode !== 0) throw new Error(stderr);
      return printedAnswer(stdout);
    },
    written: async (files) => (await Promise.all(files.map((file) => bash.readFile(file)))).join(""),
  };
};

/** One VM. Resetting a context is its quickest way to fresh globals. */
export const secureExec: Open = async ({ root }, cleanup) => {
  const { createVm, shutdown } = await import("secure-exec");
  cleanup.defer(shutdown);
  const vm = cleanup.use(
    await createVm({ defaultSoftware: false, limits: { jsRuntime: { v8HeapLimitMb: MEMORY_MB } } }),
  );
  for (const [name, bytes] of filesUnder(root)) {
    await vm.filesystem.mkdir(path.dirname(`${WORKSPACE}/${name}`), { recursive: true });
    await vm.filesystem.writeFile(`${WORKSPACE}/${name}`, bytes);
  }
  const idle: Awaited<ReturnType<typeof vm.createContext>>[] = [];
  return {
    async run(script) {
      const context = idle.pop() ?? (await vm.createContext());
      await context.reset();
      const language = script.typescript ? vm.typescript : vm.javascript;
      const result = await language.execute(printingModule(script), {
        contextId: context.contextId,
        output: { capture: "all" },
      });
      idle.push(context);
      if (result.outcome !== "succeeded") throw new Error(result.stderr || result.error.message);
      return printedAnswer(result.stdout ?? "");
    },
    async written(files) {
      let text = "";
      for (const file of files) text += Buffer.from(await vm.filesystem.readFile(`${WORKSPACE}/${file}`));
      return text;
    },
  };
};
