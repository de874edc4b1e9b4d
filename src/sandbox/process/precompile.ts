import { spawnSync } from "node:child_process";
import fs from "node:fs";
import { setFlagsFromString } from "node:v8";
import { bytecodeFile, compileFile } from "./precompiled.ts";
import { V8_FLAGS } from "./setting.ts";

/** The build's last step: it writes the bytecode of each file that is named. */

// V8 takes bytecode only from a process with the same flags.
if (!V8_FLAGS.every((flag) => process.execArgv.includes(flag))) {
  process.exitCode =
    spawnSync(process.execPath, [...V8_FLAGS, ...process.argv.slice(1)], { stdio: "inherit" }).status ?? 1;
} else {
  for (const name of process.argv.slice(2)) {
    setFlagsFromString("--no-lazy");
    const script = compileFile(name);
    setFlagsFromString("--lazy");
    fs.writeFileSync(bytecodeFile(name), script.createCachedData());
  }
}
