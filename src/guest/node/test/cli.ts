import process from "node:process";
import { errors } from "../shared/checks.ts";
import { Flags } from "./flags.ts";
import { importModule, report } from "./report.ts";
import { findTestFiles, run } from "./run.ts";

/** These speak to the runner. The other flags are passed on to each file. */
const OWN = /^--test(-reporter(-destination)?|-shard|-concurrency)?$/;

/** `node --test`, given all of node's arguments. */
export async function runTests(argv: readonly string[]): Promise<void> {
  const flags = new Flags(argv);
  if (flags.has("--experimental-test-coverage"))
    throw errors().unavailable("Coverage", "Leave out --experimental-test-coverage.");
  const files = findTestFiles(flags.operands);
  if (files.length === 0 && flags.operands.some((operand) => !/[*?[{]/.test(operand))) {
    process.stderr.write(`Could not find '${flags.operands.join(", ")}'\n`);
    process.exitCode = 1;
    return;
  }
  if ([...flags.all("--test-isolation"), ...flags.all("--experimental-test-isolation")].includes("none")) {
    for (const file of files) await importModule(file.startsWith("/") ? file : `./${file}`);
    return;
  }
  const [index = 1, total = 1] = flags.all("--test-shard").at(-1)?.split("/").map(Number) ?? [];
  const execArgv = flags.given
    .filter(([name]) => !OWN.test(name))
    .flatMap(([name, value]) =>
      value === undefined ? [name] : name.startsWith("--") ? [`${name}=${value}`] : [name, value],
    );
  const events = run({ files, execArgv, shard: { index, total } });
  events.on("test:summary", ({ success }) => {
    if (!success) process.exitCode = 1;
  });
  await report(events, flags);
}
