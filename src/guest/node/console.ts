import { type Output, stderr, stdout } from "../lib/stdio.ts";
import { consoleMethods, type Settings } from "./console/methods.ts";
import { errors } from "./shared/checks.ts";

class Console {
  constructor(first: Output | Settings, second?: Output) {
    const settings = typeof (first as Output)?.write === "function" ? { stdout: first, stderr: second } : first;
    if (typeof (settings as Settings)?.stdout?.write !== "function") {
      const message = "Console expects a writable stream instance for stdout";
      throw errors().coded(TypeError, "ERR_CONSOLE_WRITABLE_STREAM", message);
    }
    Object.assign(this, consoleMethods(settings as Settings));
  }
}

export default Object.assign(consoleMethods({ stdout, stderr }), { Console });
