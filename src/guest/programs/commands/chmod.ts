import { DIRECTORY, SYMLINK } from "../../../protocol/file-calls.ts";
import { type Bytes, type Process, parseOptions, quote, quoteIfNeeded, quoteValue } from "../system.ts";
import { applyMode, describeMode } from "./shared/modes.ts";
import { attempt, expectOperands, referenceOf, silenced, usageError } from "./shared/operands.ts";
import { childrenOf } from "./shared/walk.ts";

const OPTIONS = {
  changes: "-c --changes",
  quiet: "-f --silent --quiet",
  recursive: "-R --recursive",
  reference: "--reference=",
  verbose: "-v --verbose",
} as const;

const letters = (mode: number): string => describeMode({ type: 0, mode }).slice(1);
const spell = (mode: number): string => `${mode.toString(8).padStart(4, "0")} (${letters(mode)})`;

export function chmod(process: Process): void {
  const { files, umask, args } = process;
  // A mode such as -x looks like an option.
  const dashed = args.find((arg, index) => /^-[rwxXst]/.test(arg) && !args.slice(0, index).includes("--"));
  const { options, operands } = parseOptions({ name: "chmod", args: args.filter((arg) => arg !== dashed) }, OPTIONS);
  const model = referenceOf(process, options.reference);
  expectOperands(process, operands, (model ?? dashed) ? 1 : 2);
  const change = model ? model.mode.toString(8).padStart(5, "0") : (dashed ?? (operands.shift() as Bytes));
  if (applyMode(change, 0, { umask, isDirectory: false }) === undefined)
    throw usageError(process, `invalid mode: ${quoteValue(change)}`);
  const reporter = options.quiet ? silenced(process) : process;

  function visit(path: Bytes, follow: boolean): void {
    const stat = attempt(reporter, `cannot access ${quote(path)}`, () => files.stat(path, follow));
    if (!stat || stat.type === SYMLINK) return;
    const isDirectory = stat.type === DIRECTORY;
    const [mode = 0, unmasked = 0] = [umask, 0].map((each) =>
      applyMode(change, stat.mode, { umask: each, isDirectory }),
    );
    attempt(reporter, `changing permissions of ${quote(path)}`, () => {
      files.chmod(path, mode);
      const outcome = mode === stat.mode ? "retained as" : `changed from ${spell(stat.mode)} to`;
      if (options.verbose || (options.changes && mode !== stat.mode))
        process.stdout.write(`mode of ${quote(path)} ${outcome} ${spell(mode)}\n`);
      if (dashed && mode & ~unmasked)
        process.fail(`${quoteIfNeeded(path)}: new permissions are ${letters(mode)}, not ${letters(unmasked)}`);
    });
    if (isDirectory && options.recursive) for (const child of childrenOf(process, path)) visit(child, false);
  }

  for (const path of operands) visit(path, true);
}
