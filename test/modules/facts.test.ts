import { execFileSync } from "node:child_process";
import { expect, test } from "vitest";

// The facts in native-notes/modules.md that shaped the loader, and that no test of the product would notice changing.

function withIsolatedVm(body) {
  const code = `const ivm = require("isolated-vm"), isolate = new ivm.Isolate(), context = isolate.createContextSync(); ${body}`;
  return execFileSync(process.execPath, ["--no-node-snapshot", "-e", code], { encoding: "utf8" }).trim();
}

test("a native module that throws gives only a copy of its error, and only later", () => {
  const said = withIsolatedVm(`
    const module = isolate.compileModuleSync("throw new (class Custom extends Error { get detail() { return 1 } })('no')");
    module.instantiateSync(context, () => {});
    module.evaluateSync({ promise: true }).catch((error) => console.log(error.message, error.detail));
    console.log("returned");`);
  expect(said).toBe("returned\nno undefined");
});

test("a code cache is accepted for other source of the same length", () => {
  const said = withIsolatedVm(`
    const { cachedData } = new ivm.Isolate().compileScriptSync("1 + 1", { produceCachedData: true });
    console.log(isolate.compileScriptSync("2 + 2", { cachedData }).runSync(context));`);
  expect(said).toBe("2");
});
