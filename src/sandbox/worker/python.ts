import fs from "node:fs";
import { PACKAGES_ROOT } from "../../protocol/changes.ts";
import { NO_PYTHON, PYODIDE_ROOT, type PythonCalls } from "../../protocol/python-calls.ts";
import { setting } from "./ivm.ts";
import type { RunScope } from "./scope.ts";

/** Only the host's own code has had a hand in it, so it serves every run that has the same package. */
let latest: { key: string; snapshot: Uint8Array } | undefined;

export function pythonService(scope: RunScope): PythonCalls {
  const { program, folders } = scope.job;
  const shared = folders?.[PACKAGES_ROOT] && `${folders[PACKAGES_ROOT]}/pyodide`;
  const real = shared && fs.existsSync(shared) ? shared : setting.pyodide?.pyodide;
  let isOpen = false;
  let awaited: string | undefined;
  return {
    isInstalled: () => real !== undefined,
    open() {
      if (program.kind !== "shipped" || program.name !== "python" || isOpen)
        throw new TypeError("This is not Python's start.");
      if (real === undefined) throw new Error(NO_PYTHON);
      isOpen = true;
      const packages = real === shared ? PACKAGES_ROOT : `${PYODIDE_ROOT}/node_modules`;
      if (real !== shared) {
        for (const [name, folder] of Object.entries(setting.pyodide ?? {}))
          scope.files.mount(`${packages}/${name}`, folder);
      }
      const key = `${real}\0${fs.statSync(`${real}/pyodide.asm.wasm`).ctimeMs}`;
      if (latest?.key !== key) awaited = key;
      scope.servesOthers = awaited !== undefined;
      return { folder: `${packages}/pyodide`, snapshot: awaited ? undefined : latest?.snapshot };
    },
    keep(snapshot) {
      if (awaited && snapshot instanceof Uint8Array) latest = { key: awaited, snapshot };
      awaited = undefined;
      scope.servesOthers = false;
    },
  };
}
